//go:build interop

package interop_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"testing"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/interop/spark"
	"github.com/hudi-go/hudi/table"
)

// cowMoment is a commit, and the model as that commit left it.
type cowMoment struct {
	*table.Commit
	model map[string]spark.Row
}

// cowHistory writes a table of every type that has several files in a partition,
// several row groups and pages in a file, patched files, and an emptied one.
func cowHistory(t *testing.T, peer cowPeer) (w cowWide, moments []cowMoment) {
	t.Helper()
	w = cowCreateWide(t, peer, append(cowBothWays(slices.Concat(cowScalars, cowNested)...), cowAncient...), "plain", "São Paulo 100%", "東京😀", "either/or")
	note := func(commit *table.Commit) { moments = append(moments, cowMoment{commit, maps.Clone(w.model)}) }
	note(w.write(w.ours.BulkInsert, w.batch(0, slices.Concat(cowSpan(0, 41, 1), cowSpan(100, 111, 1), []int{200, 300})...)))
	note(w.write(w.ours.Insert, w.batch(1, cowSpan(50, 61, 1)...)))
	note(w.upsert(w.batch(2, 0, 4, 13, 41, 55, 70, 71, 105, 200)))
	// This takes single rows, a whole row group, and all of the file that the upsert began.
	note(w.delete(w.batch(0, append(cowSpan(18, 26, 1), 1, 13, 70, 71, 111)...)))
	note(w.upsert(w.batch(4, 2, 13, 30, 300)))
	return w, moments
}

func TestCOWSparkReadsOurHistory(t *testing.T) {
	older := []cowPeer{{"1.0.2", 6}, {"1.1.1", 6}, {"1.1.1", 8}}
	cowEach(t, slices.Concat(cowPeers, older), func(t *testing.T, peer cowPeer) {
		w, moments := cowHistory(t, peer)
		w.check()

		past := moments[2]
		want := slices.Collect(maps.Values(past.model))
		w.same("our time travel", w.read(w.ours.AsOf(t.Context(), past.Time)), want)
		w.same("Spark's time travel", w.sparkRead(cowOptions{"as.of.instant": past.Time}), want)

		// The rows that later commits carry over must keep their commit time, or they would show here.
		since, until := moments[1], moments[3]
		want = slices.DeleteFunc(slices.Collect(maps.Values(until.model)), func(row spark.Row) bool { return row["ts"] != 2 })
		w.same("our incremental read", w.read(w.ours.Incremental(t.Context(), table.Range{Since: since.Completed, Until: until.Completed})), want)
		begin := since.Completed
		if peer == cowV8 { // this release alone includes the start of the range
			begin = strconv.Itoa(testkit.Must(strconv.Atoi(begin)) + 1)
		}
		w.same("Spark's incremental read", w.sparkRead(cowOptions{
			"hoodie.datasource.query.type":             "incremental",
			"hoodie.datasource.read.begin.instanttime": begin,
			"hoodie.datasource.read.end.instanttime":   until.Completed,
		}), want)
	})
}

// cowFilterScript gives the ids that each condition keeps. Every branch of the union is a scan with its own pushed filter.
const cowFilterScript = `
import functools
frame = spark.read.format("hudi").load(args["path"])
branches = [frame.where(c).selectExpr(f"{i} AS branch", "id") for i, c in enumerate(args["conditions"])]
result = {c: [] for c in args["conditions"]}
for branch, key in functools.reduce(lambda a, b: a.union(b), branches).coalesce(2).collect():
    result[args["conditions"][branch]].append(key)
`

// Spark skips the row groups and pages whose statistics rule a filter out, so a wrong bound loses rows.
func TestCOWSparkFiltersByOurStatistics(t *testing.T) {
	cowEach(t, cowPeers, func(t *testing.T, peer cowPeer) {
		w, _ := cowHistory(t, peer)
		want := map[string][]string{}
		expect := func(condition string, keep func(spark.Row) bool) {
			want[condition] = nil
			for id, row := range w.model {
				if keep(row) {
					want[condition] = append(want[condition], id)
				}
			}
		}
		for i, column := range cowScalars {
			name := column.name + "_or_null"
			values := w.values[column.name]
			rank := func(row spark.Row) int { return slices.Index(values, row[name]) }
			// The releases share one Parquet reader, so each takes a share of the conditions.
			switch last := len(values) - 1; (i + slices.Index(cowPeers, peer)) % len(cowPeers) {
			case 0:
				expect(name+" < "+column.literal(values[1]), func(row spark.Row) bool { return rank(row) == 0 })
				expect(name+" IS NULL", func(row spark.Row) bool { return row[name] == nil })
			case 1:
				expect(name+" > "+column.literal(values[last-1]), func(row spark.Row) bool { return rank(row) == last })
			default:
				expect(name+" = "+column.literal(values[last/2]), func(row spark.Row) bool { return rank(row) == last/2 })
			}
		}
		expect("essay > '😀 longer than a page'", func(row spark.Row) bool { return row["essay"] != "" })
		expect("_hoodie_record_key IN ('Ａ006', '😀002')", func(row spark.Row) bool { return row["id"] == cowKey(6) || row["id"] == cowKey(2) })
		expect("part = 'São Paulo 100%'", func(row spark.Row) bool { return row["part"] == w.parts[1] })

		var got map[string][]string
		w.must(w.spark().Python(cowFilterScript, map[string]any{"path": w.path, "conditions": slices.Sorted(maps.Keys(want))}, &got))
		for condition, ids := range want {
			slices.Sort(ids)
			if slices.Sort(got[condition]); len(ids) == 0 || !slices.Equal(got[condition], ids) {
				t.Errorf("%s keeps\n%q, want\n%q", condition, got[condition], ids)
			}
		}
	})
}

// literal returns one of a scalar's values as a constant in Spark SQL.
func (c cowColumn) literal(value any) string {
	if c.sql == "binary" {
		return fmt.Sprintf("unbase64('%s')", value)
	}
	return fmt.Sprintf("CAST('%v' AS %s)", value, c.sql)
}
