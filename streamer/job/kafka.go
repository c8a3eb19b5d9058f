package job

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"strings"
	"time"

	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/source/debezium"
	"github.com/hudi-go/hudi/source/format"
	"github.com/hudi-go/hudi/source/kafka"
	"github.com/hudi-go/hudi/source/registry"
)

const shareFlag = "--share-topic"

func (j *Job) kafkaSource() opener {
	s, st := j.settings, &j.Streamer
	o := kafka.Options{
		Topic: s.required(kafkaKey+"topic", "topic"), Client: j.kafkaClient(), Decoder: j.decoder(), Logger: j.env.Logger,
		MaxEvents:      s.number(0, streamerKey+"kafka.source.maxEvents"),
		CheckpointType: choice(s, "", map[string]string{"string": "string", "timestamp": "timestamp", "single_offset": "single_offset"}, kafkaKey+"checkpoint.type"),
		CommitOffsets:  s.isOn(false, kafkaKey+"enable.commit.offset"), AcceptDataLoss: s.isOn(false, "--accept-data-loss"),
	}
	if o.Shared = s.isOn(false, shareFlag); o.Shared && o.Client["group.id"] == "" {
		s.lack("%s needs group.id", shareFlag)
	} else if s.idle && s.has(shareFlag) {
		s.given[shareFlag].refuse("only a Kafka source can be shared")
	}
	if s.isOn(false, kafkaKey+"append.offsets") {
		o.Decoder = format.WithOffsets(o.Decoder)
	}
	// A rate is a share of each round, which then takes at least its interval.
	if rate := s.number(0, kafkaKey+"max.rate.per.partition"); rate > 0 {
		st.Interval = max(st.Interval, time.Second)
		o.MaxPerPartition = int64(float64(rate) * st.Interval.Seconds())
	}
	if st.RowsPerSecond > 0 && st.Continuous { // so that commits keep coming
		o.MaxEvents = cmp.Or(o.MaxEvents, int64(st.RowsPerSecond*max(st.Interval.Seconds(), 10)))
	}
	j.startAsFlink(&o)
	return func(ctx context.Context) (source.Source, error) { return kafka.Open(ctx, o) }
}

// kafkaClient takes the client's properties as they are, under Flink's prefix, or under the one that tutorials give them.
func (j *Job) kafkaClient() map[string]string {
	s, client := j.settings, map[string]string{}
	for _, prefix := range []string{kafkaKey, "properties.", ""} {
		for _, key := range s.under(prefix) {
			name := strings.TrimPrefix(key, prefix)
			if honoured, known := kafka.Property(name); honoured {
				client[name] = s.text(key)
			} else if known {
				s.given[key].mark(NotNeeded, "the client chooses this for itself")
			}
		}
	}
	if client["bootstrap.servers"] == "" {
		s.lack("bootstrap.servers must be set")
	}
	return client
}

func (j *Job) startAsFlink(o *kafka.Options) {
	s := j.settings
	modes := map[string]string{"earliest-offset": "earliest", "latest-offset": "latest", "group-offsets": "group", "timestamp": "timestamp"}
	mode := choice(s, "", modes, "scan.startup.mode")
	s.within(mode == "timestamp", func() {
		if millis := s.required("scan.startup.timestamp-millis"); !s.idle {
			j.Streamer.Checkpoint, o.CheckpointType, mode = cmp.Or(j.Streamer.Checkpoint, millis), "timestamp", ""
		}
	})
	if mode != "" {
		o.Client["auto.offset.reset"] = mode
	}
}

// registryClient returns nil if no registry is named.
func (j *Job) registryClient() *registry.Client {
	s := j.settings
	setting := s.find("schema.registry.url", "properties.schema.registry.url", kafkaKey+"schema.registry.url", "avro-confluent.url", "value.avro-confluent.url", "debezium-avro-confluent.url", "value.debezium-avro-confluent.url")
	var address string
	if setting != nil {
		address = setting.Value
	} else if setting = s.find(registryKey + "url"); setting != nil {
		address, _, _ = strings.Cut(strings.TrimSpace(setting.Value), "/subjects/")
	}
	s.text("basic.auth.credentials.source", "schema.registry.basic.auth.credentials.source")
	login := s.text("basic.auth.user.info", "schema.registry.basic.auth.user.info")
	if setting == nil {
		return nil
	}
	if user, password, _ := strings.Cut(login, ":"); user != "" && !strings.Contains(address, "@") {
		address = strings.Replace(address, "://", "://"+url.UserPassword(user, password).String()+"@", 1)
	}
	client, err := registry.New(address)
	if err != nil {
		setting.refuse("%v", err)
	}
	return client
}

func (j *Job) decoder() source.Decoder {
	s, schemas := j.settings, j.registryClient()
	decimals := choice(s, "", map[string]string{"precise": "precise", "string": "string", "double": "string"}, "decimal.handling.mode")
	times := choice(s, "", map[string]string{"millis": "millis", "micros": "micros", "nanos": "nanos"}, kafkaKey+"debezium.time.unit")
	key := s.fields(writeKey + "recordkey.field")
	changes := func(of debezium.Database) source.Decoder {
		return &debezium.Decoder{Database: of, Registry: schemas, Key: key, Decimals: decimals, Times: times, Logger: j.env.Logger}
	}
	byFormat := func() map[string]source.Decoder {
		return map[string]source.Decoder{
			"json": &format.JSON{Logger: j.env.Logger}, "avro": &format.Avro{}, "avro-confluent": &format.Avro{Registry: schemas},
			"debezium-json": changes(""), "debezium-avro-confluent": changes(""),
		}
	}
	// Tutorials name ByteArrayDeserializer beside a registry, whose messages are framed all the same.
	s.text(kafkaKey+"value.deserializer.class", "value.deserializer", "key.deserializer")
	var usual source.Decoder = &format.JSON{Logger: j.env.Logger}
	switch class := j.sourceClass(); {
	case class == "PostgresDebeziumSource":
		usual = changes(debezium.Postgres)
	case class == "MysqlDebeziumSource":
		usual = changes(debezium.MySQL)
	case class == "AvroKafkaSource", class == "KafkaSource" && schemas != nil:
		usual = &format.Avro{Registry: schemas}
	}
	decoder := choice(s, usual, byFormat(), "value.format", "format")
	for _, key := range []string{"value.format", "format"} {
		if given := s.given[key]; s.idle && given != nil && strings.Contains(strings.ToLower(given.Value), "debezium") {
			given.refuse("Debezium's events are read only from Kafka: give %s JsonKafkaSource or AvroKafkaSource", sourceFlag)
		}
	}
	s.within(choice(s, false, map[string]bool{"kafka": false, "upsert-kafka": true, "hudi": false}, "connector"), func() {
		keys := byFormat()
		maps.DeleteFunc(keys, func(name string, _ source.Decoder) bool { return strings.HasPrefix(name, "debezium") })
		upserts := format.Upserts{Key: choice(s, keys["json"], keys, "key.format"), Value: decoder, KeyFields: key}
		choice(s, true, map[string]bool{"ALL": true}, "value.fields-include")
		if len(upserts.KeyFields) == 0 {
			s.lack("upsert-kafka needs %srecordkey.field", writeKey)
		}
		if !s.idle {
			decoder = upserts
		}
	})
	return decoder
}
