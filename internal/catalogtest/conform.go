package catalogtest

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"testing"

	"github.com/hudi-go/hudi/catalog"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/testkit"
)

// OddValues are partition values that would break a filter, a statement or a path that was built from them.
var OddValues = []string{"x' OR '1'='1", `say "hi"; DROP TABLE t; --`, "a=b/c", "50%", "%2F", `back\slash`, "東京 é", "`$(x)`", "a,b", "#?*[]", "UPPER", "upper", "NULL"}

// Conform checks an empty catalog against the promises of [catalog.Catalog], with a table at the given location.
func Conform(t *testing.T, c catalog.Catalog, location string) {
	ctx := t.Context()
	check := func(err, want error) {
		t.Helper()
		if !errors.Is(err, want) {
			t.Fatalf("got %v, want %v", err, want)
		}
	}
	want := catalog.Table{
		Database: "conform", Name: "select", Location: location, Properties: map[string]string{"EXTERNAL": "TRUE", "odd": `'"é`, "gone": "soon"},
		Columns:       []catalog.Column{{Name: "id", Type: "int", Comment: "it's"}, {Name: "from", Type: "struct<a:array<decimal(9,2)>>"}},
		PartitionKeys: []catalog.Column{{Name: "order", Type: "string"}, {Name: "n", Type: "int"}},
		Format:        catalog.Format{Input: "In", Output: "Out", SerDe: "SerDe", SerDeProperties: map[string]string{"path": location}},
	}
	checkTable := func() {
		t.Helper()
		got := testkit.Must(c.Table(ctx, want.Database, want.Name))
		delete(got.Properties, "transient_lastDdlTime")
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("got %#v\nwant %#v", got, want)
		}
	}
	for range 2 {
		_, err := c.Table(ctx, want.Database, want.Name)
		check(err, errs.NotFound)
		check(c.EnsureDatabase(ctx, want.Database), nil)
	}
	check(c.CreateTable(ctx, want), nil)
	check(c.CreateTable(ctx, want), errs.Exists)
	checkTable()

	partitions := make([]catalog.Partition, 310) // more than any adapter sends at once
	for i := range partitions {
		n := strconv.Itoa(i)
		partitions[i] = catalog.Partition{Values: []string{OddValues[i%len(OddValues)], n}, Location: location + "/50%25 é/" + n, InputFormat: "In"}
	}
	checkPartitions := func(want []catalog.Partition, of catalog.Table) {
		t.Helper()
		testkit.SameLines(t, lines(testkit.Must(c.Partitions(ctx, of))), lines(want))
	}
	check(c.AddPartitions(ctx, want, partitions[:30]), nil)

	want.Columns = append(want.Columns, catalog.Column{Name: "added", Type: "string"})
	want.Columns[0].Type, want.Format.SerDeProperties["new"] = "bigint", "1"
	delete(want.Properties, "gone")
	check(c.UpdateTable(ctx, want), nil)
	checkTable()

	check(c.AddPartitions(ctx, want, partitions), nil)
	checkPartitions(partitions, want)
	check(c.DropPartitions(ctx, want, partitions[:2]), nil)
	check(c.DropPartitions(ctx, want, partitions[:30]), nil)
	checkPartitions(partitions[30:], want)
}

func lines(partitions []catalog.Partition) (all []string) {
	for _, p := range partitions {
		all = append(all, fmt.Sprintf("%q", p))
	}
	slices.Sort(all)
	return all
}
