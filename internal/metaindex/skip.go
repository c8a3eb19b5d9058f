package metaindex

import (
	"context"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/fileslice"
	"github.com/hudi-go/hudi/internal/metatable"
	"github.com/hudi-go/hudi/internal/predicate"
	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/schema"
)

// Skip leaves out the slices whose statistics rule a filter out. It goes by those of base files
// alone, which come from Parquet's own; so it keeps every slice that has logs.
func Skip(ctx context.Context, source fileslice.Source, all []view.Slice, filter *predicate.Predicate) ([]view.Slice, error) {
	s, row := source.State, source.Shape.Target.Row
	// A renamed column would find another's statistics.
	if filter == nil || len(all) < 2 || source.Shape.Target.IDs != nil || !s.Props.HasIndex(props.ColumnStats) {
		return all, nil
	}
	var columns []indexed
	for _, path := range filter.Paths() {
		// Records of the other version than the table's usual one go unused.
		if c, ok := newIndexed(row, nameOf(row, path), s.Props.Version >= 9); ok {
			columns = append(columns, c)
		}
	}
	var files []*dataFile
	for _, slice := range all {
		if len(slice.Logs) == 0 && len(columns) > 0 {
			files = append(files, newDataFile(slice.GroupID, slice.Base, len(columns)))
		}
	}
	if len(files) == 0 {
		return all, nil
	}
	answered, err := s.Index.Use(ctx, props.ColumnStats, func(snapshot *metatable.Snapshot) error { return lookUp(ctx, snapshot, columns, files) })
	if !answered {
		return all, err
	}
	ruledOut := map[view.GroupID]bool{}
	for _, f := range files {
		ruledOut[f.GroupID] = !filter.MayKeep(func(path []int) (column.Bounds, bool) {
			c := slices.IndexFunc(columns, func(c indexed) bool { return slices.Equal(c.path, path) })
			if c < 0 {
				return column.Bounds{}, false
			}
			return f.bounds[c], columns[c].CanRuleOut(f.bounds[c])
		})
	}
	return slices.DeleteFunc(all, func(slice view.Slice) bool { return ruledOut[slice.GroupID] }), nil
}

func nameOf(t *schema.Type, path []int) string {
	names := make([]string, len(path))
	for i, at := range path {
		names[i], t = t.Fields[at].Name, t.Fields[at].Type
	}
	return strings.Join(names, ".")
}
