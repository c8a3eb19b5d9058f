//go:build interop

package stream

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/interop/servers"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source/debezium"
	"github.com/hudi-go/hudi/source/kafka"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/streamer"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

// The essays are stored out of line, so an update that leaves one alone does not send it.
const shop = `
	CREATE TABLE orders (id bigint PRIMARY KEY, region text NOT NULL, price numeric(10,2) NOT NULL, weight numeric, day date, clock time,
		placed timestamp(3) NOT NULL, packed timestamp, paid timestamptz, gift bool, essay text, scan bytea, tags text[]);
	ALTER TABLE orders ALTER essay SET STORAGE EXTERNAL, ALTER scan SET STORAGE EXTERNAL;
	CREATE FUNCTION made(i bigint) RETURNS orders LANGUAGE sql AS $$ SELECT i, 'r' || i % 3, 39.90 * (i - 2), i / 8.0, date '1969-12-25' + i::int,
		time '10:00:00.000001', timestamp '2024-03-01 10:00:00.125', timestamp '2024-03-01 10:00:00.123457', timestamptz '2024-03-01 10:00:00.5+02',
		i % 2 = 0, repeat('é' || i, 2000), repeat('s' || i, 2000)::bytea, ARRAY['a', NULL, 't' || i] $$;
	INSERT INTO orders SELECT (made(i)).* FROM generate_series(1, 12) i`

const lastOrder = `"id":999`

var shopChanges = []string{
	`INSERT INTO orders SELECT (made(i)).* FROM generate_series(13, 16) i`,
	`UPDATE orders SET price = 39.90 WHERE id IN (1, 13)`,
	`UPDATE orders SET region = 'moved' WHERE id IN (2, 14)`,
	`DELETE FROM orders WHERE id IN (3, 4, 15)`,
	`INSERT INTO orders SELECT (made(4)).*; UPDATE orders SET region = 'back', gift = NULL WHERE id = 4`,
	`UPDATE orders SET id = 50, essay = 'short', scan = NULL WHERE id = 5`,
	`UPDATE orders SET weight = -0.001 WHERE id = 6; UPDATE orders SET weight = 12345678901234567890.5 WHERE id = 6`,
	`UPDATE orders SET essay = repeat('new', 2000) WHERE id = 7; UPDATE orders SET day = NULL WHERE id = 7`,
	`ALTER TABLE orders ADD note text; UPDATE orders SET note = 'added' WHERE id = 8`,
	`ALTER TABLE orders REPLICA IDENTITY FULL; UPDATE orders SET region = 'full' WHERE id = 9; DELETE FROM orders WHERE id = 10`,
	`INSERT INTO orders (id, region, price, placed) VALUES (999, 'last', 0, 'epoch')`,
}

// A declared schema, as a Flink job has.
type flinkOrder struct {
	ID     int64     `hudi:"id"`
	Region string    `hudi:"region"`
	Price  string    `hudi:"price,decimal(10,2)"`
	Placed time.Time `hudi:"placed"`
}

func TestBulkLoadThenDebeziumGivesTheDatabasesRows(t *testing.T) {
	db := servers.Postgres(t)
	db.Run(t, shop)
	next := db.Debezium(t)

	type variant struct {
		topic    string
		loaded   bool
		database debezium.Database
		kind     config.TableType
		streamer.Streamer
	}
	var variants []*variant
	for _, kind := range []config.TableType{table.CopyOnWrite, table.MergeOnRead} {
		variants = append(variants,
			&variant{topic: "changes", loaded: true, kind: kind}, &variant{topic: "plain-changes", loaded: true, kind: kind},
			&variant{topic: "all", loaded: true, kind: kind}, &variant{topic: "all", database: debezium.Postgres, kind: kind})
	}
	for _, v := range variants {
		v.Target, v.Configure = storage.Dir(t.TempDir()+"/orders"), func(c *table.Config) error {
			if c.Type, c.Key, c.Partition = v.kind, []string{"id"}, []string{"region"}; v.database != "" {
				c.Merge = config.PostgresDebezium
			}
			return nil
		}
		if v.loaded {
			load := newPuller(t, db, "orders", "")
			load.Streamer = v.Streamer
			load.Operation, load.SkipCheckpoint = timeline.OpBulkInsert, true
			testkit.Must(load.try())
		}
	}

	cluster := kfake.MustCluster(kfake.NumBrokers(1), kfake.SeedTopics(2, "all", "changes", "plain-changes", "plain-all"))
	defer cluster.Close()
	producer := testkit.Must(kgo.NewClient(kgo.SeedBrokers(cluster.ListenAddrs()...)))
	defer producer.Close()
	relay := func(topics ...string) (value []byte) {
		key, value := next()
		for _, topic := range topics {
			// A key's schema is constant, so its messages keep to one partition.
			records := []*kgo.Record{{Topic: topic, Key: key, Value: value}, {Topic: "plain-" + topic, Key: payloadOf(key), Value: payloadOf(value)}}
			if err := producer.ProduceSync(t.Context(), records...).FirstErr(); err != nil {
				t.Fatal(err)
			}
		}
		return value
	}
	for range 12 {
		relay("all")
	}
	for _, change := range shopChanges {
		db.Run(t, change)
	}
	placeholders := 0
	for value := []byte(nil); !bytes.Contains(value, []byte(lastOrder)); {
		value = relay("all", "changes")
		placeholders += bytes.Count(value, []byte("__debezium_unavailable_value"))
	}
	if placeholders == 0 {
		t.Fatal("no event left a value out")
	}
	brokers := strings.Join(cluster.ListenAddrs(), ",")

	for _, v := range variants {
		t.Run(fmt.Sprint(v.kind, " ", v.topic, " ", v.database), func(t *testing.T) {
			from := testkit.Must(kafka.Open(t.Context(), kafka.Options{
				Topic: v.topic, Decoder: &debezium.Decoder{Database: v.database},
				Client: map[string]string{"bootstrap.servers": brokers, "auto.offset.reset": "earliest"},
			}))
			v.Source, v.Limit, v.Continuous, v.IdleRounds = from, 8, true, 1
			if err := errors.Join(v.Run(t.Context()), from.Close()); err != nil {
				t.Fatal(err)
			}
			iso := func(value string) string { return `to_json(` + value + `) #>> '{}' || 'Z'` }
			query := `SELECT id, region, price::text, weight::numeric(38,18)::text, day, clock, gift, essay, tags, translate(encode(scan, 'base64'), E'\n', '') AS scan, ` +
				iso("placed") + ` AS placed, ` + iso("packed") + ` AS packed, ` + iso("paid AT TIME ZONE 'UTC'") + ` AS paid`
			if !strings.HasPrefix(v.topic, "plain") { // which cannot tell of a new column
				query += ", note"
			}
			sameAsQuery(t, v.Target, db, query+" FROM orders")
		})
	}

	t.Run("with Flink's options", func(t *testing.T) {
		target := t.TempDir() + "/orders"
		hudi(t, "stream", "--props", writeFile(t, "job.properties", strings.Join([]string{
			"connector=kafka", "topic=plain-all", "properties.bootstrap.servers=" + brokers, "scan.startup.mode=earliest-offset",
			"format=debezium-json", "path=" + target, "table.type=MERGE_ON_READ", "precombine.field=placed",
			"hoodie.datasource.write.recordkey.field=id", "hoodie.datasource.write.partitionpath.field=region",
			"hoodie.streamer.schemaprovider.source.schema.file=" + writeFile(t, "orders.avsc", schema.Of[flinkOrder]().Avro("orders")),
		}, "\n")))
		if got, want := storedSnapshot(t, storage.Dir(target)).Schema().String(), schema.Of[flinkOrder]().String(); got != want {
			t.Errorf("got the columns %s, want %s", got, want)
		}
		sameAsQuery(t, storage.Dir(target), db, "SELECT id, region, price::text FROM orders")
	})
}

// payloadOf returns what the JSON converter sends when it sends no schemas.
func payloadOf(message []byte) []byte {
	var envelope struct{ Payload json.RawMessage }
	if message != nil && json.Unmarshal(message, &envelope) != nil {
		panic("Debezium printed " + string(message))
	}
	return envelope.Payload
}
