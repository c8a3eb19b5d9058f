package keygen_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/keygen"
	"github.com/hudi-go/hudi/schema"
)

const benchRows = 1 << 16

// benchBatch has a: ids, b: 30 days in any order, c: one day, d: a month of
// Unix milliseconds in any order, e: a decimal, f: a double and g: ISO 8601 times.
func benchBatch(t testing.TB) (*schema.Type, *column.Batch) {
	random := rand.New(rand.NewPCG(1, 2))
	var values []any
	for i := range benchRows {
		values = append(values, 5_000_000+i, fmt.Sprintf("2024-01-%02d", 1+random.IntN(30)), "2024-01-15",
			1_700_000_000_000+random.Int64N(30*86_400_000), i, float64(i)/10, fmt.Sprintf("2024-01-15T10:00:00.%06d+01:00", i))
	}
	row := rowOf(long, text, text, long, schema.DecimalOf(18, 2), of(schema.Double), text)
	return row, batchOf(t, row, values...)
}

var workloads = map[string]keygen.Config{
	"key/long":        simpleKey,
	"key/string":      {Kind: keygen.Simple, Key: fields("b")},
	"key/complex":     {Kind: keygen.Complex, Key: fields("a b")},
	"key/fractions":   {Kind: keygen.Complex, Key: fields("e f")},
	"partition/run":   partitionBy("c", true, false),
	"partition/mixed": partitionBy("b", true, false),
	"partition/two":   partitionBy("b c", true, false),
	"partition/epoch": {Kind: keygen.Timestamp, Partition: fields("d"),
		Time: keygen.Time{Type: "EPOCHMILLISECONDS", OutputFormat: "yyyy/MM/dd"}},
	"partition/parsed": {Kind: keygen.Timestamp, Partition: fields("g"),
		Time: keygen.Time{Type: "DATE_STRING", InputFormats: fields("yyyy-MM-dd'T'HH:mm:ss.SSSSSSZ"), OutputFormat: "yyyy/MM/dd"}},
}

func workload(t testing.TB, c keygen.Config, row *schema.Type, batch *column.Batch) func() {
	g := generator(t, c, row)
	return func() {
		var err error
		if len(c.Key) > 0 {
			_, err = g.Keys(batch)
		} else {
			_, _, err = g.Partitions(batch)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestNoAllocationPerRow(t *testing.T) {
	row, batch := benchBatch(t)
	for name, config := range workloads {
		if allocations := testing.AllocsPerRun(1, workload(t, config, row, batch)); allocations > benchRows/100 {
			t.Errorf("%s: %v allocations for %d rows", name, allocations, benchRows)
		}
	}
}

func perRow(b *testing.B, run func()) {
	for b.Loop() {
		run()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N)/benchRows, "ns/row")
}

func BenchmarkGenerator(b *testing.B) {
	row, batch := benchBatch(b)
	for name, config := range workloads {
		b.Run(name, func(b *testing.B) { perRow(b, workload(b, config, row, batch)) })
	}
}

func BenchmarkBucket(b *testing.B) {
	row, batch := benchBatch(b)
	for _, name := range fields("key/long key/complex") {
		keys, err := generator(b, workloads[name], row).Keys(batch)
		if err != nil {
			b.Fatal(err)
		}
		bucketer := keygen.NewBucketer(workloads[name].Key, nil, 256, false)
		b.Run(name, func(b *testing.B) {
			perRow(b, func() {
				for i := range keys.Len {
					bucketer.Bucket(keys.At(i))
				}
			})
		})
	}
}
