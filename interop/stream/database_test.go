//go:build interop

package stream

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/interop/servers"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/source/jdbc"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/streamer"
	"github.com/hudi-go/hudi/table"
)

// puller inserts a database's rows into a table with no key, where nothing hides a repeat.
type puller struct {
	streamer.Streamer
	t       *testing.T
	options jdbc.Options
}

func newPuller(t *testing.T, db *servers.Database, from, column string) *puller {
	return &puller{
		Streamer: streamer.Streamer{Target: storage.Dir(t.TempDir() + "/copy")},
		t:        t, options: jdbc.Options{URL: db.URL, User: db.User, Password: db.Password, Table: from, Column: column},
	}
}

// try runs a round as a new process would, and returns the checkpoint that it commits, if it does.
func (p *puller) try() (checkpoint string, err error) {
	from, err := jdbc.Open(p.t.Context(), p.options)
	if err != nil {
		return "", err
	}
	checkpoint, p.Source = "no commit", from
	p.OnCommit = func(_ *table.Commit, at source.Position) { checkpoint = at.Checkpoint }
	err = p.Run(p.t.Context())
	return checkpoint, errors.Join(err, from.Close())
}

func (p *puller) pull(checkpoint string, rows int) {
	p.t.Helper()
	got, err := p.try()
	if err != nil {
		p.t.Fatal(err)
	}
	if n := len(storedRows(p.t, p.Target)); got != checkpoint || n != rows {
		p.t.Fatalf("got %d rows at %q, want %d at %q", n, got, rows, checkpoint)
	}
}

func storedSnapshot(t *testing.T, at storage.Location) *table.Snapshot {
	stored := testkit.Must(table.Open(t.Context(), at))
	t.Cleanup(func() { _ = stored.Close(t.Context()) })
	return testkit.Must(stored.Snapshot(t.Context()))
}

func storedRows(t *testing.T, at storage.Location) []map[string]any {
	return testkit.JSONRows(t, storedSnapshot(t, at))
}

// sameAsQuery compares the columns that a query names, which PostgreSQL itself turns into JSON.
func sameAsQuery(t *testing.T, at storage.Location, db *servers.Database, query string) {
	t.Helper()
	var text []byte
	if err := db.QueryRow(`SELECT string_agg(row_to_json(q)::text, '') FROM (` + query + `) q`).Scan(&text); err != nil {
		t.Fatal(err)
	}
	want := testkit.ParseJSONLines(t, text)
	var names []string
	for name := range want[0] {
		names = append(names, name)
	}
	snapshot, columns := storedSnapshot(t, at), table.Columns(names...)
	testkit.SameRows(t, testkit.Must(snapshot.Fields(columns)), testkit.JSONRows(t, snapshot, columns), want)
}

func TestDatabaseSource(t *testing.T) {
	db := servers.Postgres(t)

	t.Run("ties at the limit, and late ones", func(t *testing.T) {
		db.Run(t, `CREATE TABLE "Orders" (id int, "Changed At" timestamptz);
			INSERT INTO "Orders" SELECT i, '2024-03-01 10:00:00.5+00'::timestamptz + i / 4 * interval '1 hour' FROM generate_series(0, 9) i;
			INSERT INTO "Orders" VALUES (100, NULL)`)
		p := newPuller(t, db, `Public."Orders"`, "changed at")
		p.Limit = 3
		p.pull("2024-03-01 10:00:00.5", 5)
		p.pull("2024-03-01 11:00:00.5", 9)
		db.Run(t, `INSERT INTO "Orders" VALUES (20, '2024-03-01 11:00:00.5+00')`)
		p.pull("2024-03-01 12:00:00.5", 12)
		p.pull("no commit", 12)
		db.Run(t, `INSERT INTO "Orders" VALUES (21, '2024-03-01 12:00:00.5+00'), (9, '2024-03-01 12:00:00.5+00')`)
		p.pull("2024-03-01 12:00:00.5", 14)
		db.Run(t, `ALTER TABLE "Orders" ADD note text`)
		p.pull("no commit", 14)
		db.Run(t, `INSERT INTO "Orders" VALUES (22, '2024-03-02 00:00+00', 'new')`)
		p.pull("2024-03-02 00:00:00", 15)
		sameAsQuery(t, p.Target, db, `SELECT id, note FROM "Orders"`)
	})

	t.Run("a tie too large to list", func(t *testing.T) {
		db.Run(t, `CREATE TABLE days AS SELECT i AS id, date '2024-03-01' AS day FROM generate_series(1, 40000) i`)
		p := newPuller(t, db, "days", "day")
		p.Limit, p.Configure = 10, func(c *table.Config) error { c.Key = []string{"id"}; return nil }
		p.pull("2024-03-01", 40000)
		p.pull("no commit", 40000)
		db.Run(t, `INSERT INTO days VALUES (0, '2024-03-01')`)
		p.pull("2024-03-01", 40001)
		p.pull("no commit", 40001)
	})

	t.Run("a given checkpoint is a value, and never SQL", func(t *testing.T) {
		db.Run(t, `CREATE TABLE names AS SELECT unnest(ARRAY['a', 'o''b', 'o''c']) AS name, unnest(ARRAY[1.5, 39.9, 40])::numeric(10,2) AS price`)
		p := newPuller(t, db, "(SELECT * FROM names WHERE name <> '?') AS n", "name")
		p.Checkpoint = "o'b"
		p.pull("o'c", 1)
		p = newPuller(t, db, "names", "price")
		p.options = jdbc.Options{DB: db.DB, Table: "names", Column: "price"}
		p.Checkpoint, p.Limit = "1.5", 1
		p.pull("39.90", 1)
		p.Checkpoint = "1 OR true"
		if _, err := p.try(); !errors.Is(err, table.ErrInvalid) {
			t.Fatalf("got %v", err)
		}
	})

	t.Run("types, and rows that fit none", func(t *testing.T) {
		db.Run(t, `CREATE TABLE kinds (b bool, small int2, big int8, f real, d float8, price numeric(10,2), free numeric, hundreds numeric(3,-2),
				s text, raw bytea, id uuid, doc jsonb, day date, clock time, wall timestamp, instant timestamptz, tags text[], times timestamptz[]);
			INSERT INTO kinds VALUES (true, -1, 9007199254740993, 1.1, 0.1, 39.9, 1.5, 12300, 'é', '\x00ff', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11',
				'{"a":1}', '1969-12-31', '23:59:59.000001', '2024-03-01 10:00:00.123456', '2024-03-01 10:00+02', '{"a,b",NULL}', '{"2024-03-01 10:00+02"}');
			INSERT INTO kinds DEFAULT VALUES;
			INSERT INTO kinds (price, day) VALUES ('NaN', NULL), (1, 'infinity')`)
		p := newPuller(t, db, "kinds", "")
		if _, err := p.try(); err == nil || !strings.Contains(err.Error(), "kinds row") || !strings.Contains(err.Error(), `"NaN" does not fit decimal(10,2)`) {
			t.Fatalf("got %v", err)
		}
		p.Errors = storage.Dir(t.TempDir() + "/errors")
		p.pull("full-read-1", 2)
		snapshot := storedSnapshot(t, p.Target)
		testkit.SameRows(t, testkit.Must(snapshot.Fields()), testkit.JSONRows(t, snapshot), testkit.ParseJSONLines(t, []byte(`
			{"b":null, "small":null, "big":null, "f":null, "d":null, "price":null, "free":null, "hundreds":null, "s":null, "raw":null,
			"id":null, "doc":null, "day":null, "clock":null, "wall":null, "instant":null, "tags":null, "times":null}
			{"b":true, "small":-1, "big":9007199254740993, "f":1.1, "d":0.1, "price":"39.90", "free":"1.500000000000000000", "hundreds":"12300", "s":"é", "raw":"AP8=",
			"id":"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "doc":"{\"a\": 1}", "day":"1969-12-31", "clock":"23:59:59.000001",
			"wall":"2024-03-01T10:00:00.123456Z", "instant":"2024-03-01T08:00:00Z", "tags":["a,b",null], "times":["2024-03-01T08:00:00Z"]}`)))
		p.pull("full-read-2", 4)
		if bad := storedRows(t, p.Errors); len(bad) != 2 {
			t.Fatalf("the error table has %v", bad)
		}
	})

	t.Run("a round that is stopped early frees its connection", func(t *testing.T) {
		from := testkit.Must(jdbc.Open(t.Context(), jdbc.Options{DB: db.DB, Table: "(SELECT generate_series(1, 2000000000) AS n) endless"}))
		for range 2 {
			for part, err := range testkit.Must(from.Next(t.Context(), source.Request{})).Parts {
				if err != nil || testkit.Must(part()).Rows.NumRows() == 0 {
					t.Fatalf("got no rows: %v", err)
				}
				break
			}
		}
		if err := errors.Join(from.Close(), db.Ping()); err != nil {
			t.Fatal(err)
		}
	})

	t.Run("mistakes are named, and secrets are not", func(t *testing.T) {
		for want, change := range map[string]func(*jdbc.Options){
			"password authentication failed": func(o *jdbc.Options) { o.Password = "hunter2" },
			"server refused TLS":             func(o *jdbc.Options) { o.URL += "?ssl=true" },
			`"absent" does not exist`:        func(o *jdbc.Options) { o.Table = "absent" },
			"other is not among n":           func(o *jdbc.Options) { o.Column = "other" },
		} {
			o := newPuller(t, db, "(SELECT 1 AS n) one", "").options
			change(&o)
			_, err := jdbc.Open(t.Context(), o)
			if text := fmt.Sprint(err); !strings.Contains(text, want) || strings.Contains(text, "hunter2") || strings.Contains(text, db.Password) || errors.Is(err, source.ErrUnavailable) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	})
}
