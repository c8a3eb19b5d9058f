package table_test

import (
	"testing"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/table"
)

func TestAPlaceholderIsNeverStored(t *testing.T) {
	for _, kind := range []config.TableType{table.CopyOnWrite, table.MergeOnRead} {
		loc := inMemory()
		tbl := create(t, loc, table.Config{Schema: table.SchemaOf[order](), Type: kind})
		keep := func(tbl *table.Table, rows ...order) error {
			return failure(tbl.Upsert(t.Context(), table.Structs(rows), table.KeepWhere("?")))
		}
		upsert(t, tbl, order{1, "stored", 1, "a"}, order{2, "stored", 1, "a"})
		check(t, keep(tbl, order{1, "?", 2, "a"}, order{3, "whole?", 1, "a"}, order{3, "?", 2, "a"}))
		refused(t, keep(tbl, order{4, "?", 1, "a"}), table.ErrInvalid, `key "4"`, `"status"`, "no such row")
		// On merge-on-read the key would come back to the file group whose log deletes it.
		overtake(t, loc, func(slow *table.Table) { refused(t, keep(slow, order{2, "?", 2, "a"}), table.ErrInvalid, `key "2"`) },
			func(fast *table.Table) { must(fast.Delete(t.Context(), table.Structs([]order{{2, "", 1, "a"}}))) })
		expect(t, tbl, order{1, "stored", 2, "a"}, order{3, "whole?", 2, "a"})
	}
}
