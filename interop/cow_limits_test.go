//go:build interop

package interop_test

import (
	"strings"
	"testing"

	"github.com/hudi-go/hudi/interop/spark"
)

// Spark has no type for some of Avro's. This pins what each release shows instead.
func TestCOWTypesThatSparkLacks(t *testing.T) {
	clocks := []cowColumn{
		{name: "time_micros", avro: cowLogical("long", "time-micros"), values: `["10:00:00.000001"]`},
		{name: "time_millis", avro: cowLogical("int", "time-millis"), values: `["10:00:00.001"]`},
	}
	locals := []cowColumn{
		{name: "local_micros", avro: cowLogical("long", "local-timestamp-micros"), values: `["2024-02-29T10:00:00.000001"]`},
		{name: "local_millis", avro: cowLogical("long", "local-timestamp-millis"), values: `["2024-02-29T10:00:00.001"]`},
	}
	nanos := []cowColumn{{name: "nanos", avro: cowLogical("long", "timestamp-nanos"), values: `["2024-02-29T10:00:00.000000001Z"]`}}
	tests := []struct {
		name    string
		columns []cowColumn
		peers   []cowPeer
		shown   spark.Row // where it is not what was written
		failure string
	}{
		// With Parquet's TIME annotation, every release would fail with "Illegal Parquet type".
		{name: "times of day", columns: clocks, peers: cowPeers, shown: spark.Row{"time_micros": 36000000001, "time_millis": 36000001}},
		{name: "nanoseconds", columns: nanos, peers: cowPeers, shown: spark.Row{"nanos": 1709200800000000001}},
		{name: "local timestamps unread", columns: locals, peers: []cowPeer{cowV6}, failure: "Datatype not supported"},
		{name: "local timestamps as numbers", columns: locals, peers: []cowPeer{cowV8}, shown: spark.Row{"local_micros": 1709200800000001, "local_millis": 1709200800001000}},
		{name: "local timestamps", columns: locals, peers: []cowPeer{cowV9}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			cowEach(t, test.peers, func(t *testing.T, peer cowPeer) {
				w := cowCreateWide(t, peer, test.columns, "p")
				w.upsert(w.batch(0, 0))
				w.same("our snapshot", w.read(w.ours.Snapshot(t.Context())), w.rows())
				got, err := w.spark().Read(w.path, nil)
				if test.failure != "" {
					cowWantFailure(t, err, test.failure)
					return
				}
				w.must(err)
				w.same("Spark's snapshot", got, []spark.Row{cowWith(w.rows()[0], test.shown)})
			})
		})
	}
}

func cowWantFailure(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("Spark gave %v, want a failure with %q", err, cause)
	}
}

// A Spark write replaces the table's Avro schema with that of its DataFrame, which goes wrong for
// some types whoever wrote the files. These are the reasons for what cowRewritable leaves out.
func TestCOWTypesThatSparkCannotWrite(t *testing.T) {
	prepare := func(t *testing.T, peer cowPeer, names ...string) (cowWide, error) {
		w := cowCreateWide(t, peer, cowBothWays(cowColumnsNamed(names...)...), "p")
		w.upsert(w.batch(2, 0, 1))
		return w, w.spark().Write(w.path, w.schema.Avro("items"), w.batch(2, 1), nil)
	}
	t.Run("fixed", func(t *testing.T) {
		cowEach(t, cowPeers, func(t *testing.T, peer cowPeer) {
			_, err := prepare(t, peer, "hash")
			cowWantFailure(t, err, "'BYTES' not compatible with writer type 'FIXED'")
		})
	})
	t.Run("enum", func(t *testing.T) {
		_, err := prepare(t, cowV6, "state")
		cowWantFailure(t, err, "'STRING' not compatible with writer type 'ENUM'")
	})
	// Parquet's Avro converter names both kinds of element "element". Spark's own bulk inserts fail alike.
	t.Run("lists of structs beside lists of decimals", func(t *testing.T) {
		_, err := prepare(t, cowV6, "points", "prices")
		cowWantFailure(t, err, "Can't redefine: element")
		// 1.1 meets this only when it must convert the stored rows, here from an enum and from millis.
		_, err = prepare(t, cowV9, "points", "prices", "state", "millis")
		cowWantFailure(t, err, "Can't redefine: element")
	})
	// Before 1.1, Hudi relabels the rows that it carries over as micros, without scaling them.
	t.Run("millis", func(t *testing.T) {
		cowEach(t, []cowPeer{cowV6, cowV8}, func(t *testing.T, peer cowPeer) {
			w, err := prepare(t, peer, "millis")
			w.must(err)
			const relabelled = "1970-01-20T18:46:40.800001Z" // was 2024-02-29T10:00:00.001Z
			want := append(w.batch(2, 1), cowWith(w.model[cowKey(0)], spark.Row{"millis": relabelled, "millis_or_null": relabelled}))
			w.same("Spark's snapshot", w.sparkRead(nil), want)
		})
	})
}
