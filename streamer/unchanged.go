package streamer

import (
	"bytes"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/transform"
)

// errLeftOut is the fault of an update whose unchanged value cannot be kept.
func errLeftOut(field, but string) error {
	return fmt.Errorf("the update leaves out the unchanged value of %q, but %s: have the source send whole rows (in PostgreSQL, REPLICA IDENTITY FULL), and update the row", field, but)
}

// deletesIn returns a function that tells whether a row is a delete.
func (p *pipeline) deletesIn(values *column.Batch, fields []schema.Field) func(row int) bool {
	marks := func(name string, marker any) func(int) bool {
		at := (&schema.Type{Fields: fields}).FieldIndex(name)
		return func(row int) bool {
			return at >= 0 && values.Cols[at] != nil && rows.Value(values.Cols[at], row) == marker
		}
	}
	flagged, byOperation := marks(source.DeletedField, true), marks(meta.ChangeOperation, "d")
	return func(row int) bool { return flagged(row) || p.byOperation && byOperation(row) }
}

// leftOut returns, for each row that is no delete and has the placeholder in a field other than those given, the name of one.
func (p *pipeline) leftOut(values *column.Batch, fields []schema.Field, except []string) map[int]string {
	found, placeholder, isDelete := map[int]string{}, []byte(p.Unchanged), p.deletesIn(values, fields)
	for c, v := range values.Cols {
		if v == nil || v.Width > 0 || !bytes.Contains(v.Data, placeholder) || slices.Contains(except, fields[c].Name) {
			continue
		}
		for row := range values.Len {
			if !v.IsNull(row) && bytes.Equal(v.At(row), placeholder) && !isDelete(row) {
				found[row] = fields[c].Name
			}
		}
	}
	return found
}

// wholeFor makes bad records of the rows in which a step would take the placeholder for a value.
func (p *pipeline) wholeFor(step transform.Step, batches iter.Seq2[source.Batch, error]) iter.Seq2[source.Batch, error] {
	return func(yield func(source.Batch, error) bool) {
		for b, err := range batches {
			if err == nil {
				b, err = p.setIncompleteAside(b, step.Untouched)
			}
			if !yield(b, err) {
				return
			}
		}
	}
}

func (p *pipeline) setIncompleteAside(b source.Batch, untouched []string) (source.Batch, error) {
	values, fields, err := rows.FromArrow(b.Rows, 0, int(b.Rows.NumRows()))
	if err != nil {
		return b, err
	}
	incomplete := p.leftOut(values, fields, untouched)
	if len(incomplete) == 0 {
		return b, nil
	}
	kept := column.Where(values.Len, func(row int) bool { return incomplete[row] == "" })
	whole := source.Batch{
		Rows:   rows.ToArrow(values.Take(kept), schema.New(fields...).Arrow()),
		Origin: func(row int) source.Record { return b.Origin(int(kept[row])) },
	}
	for _, row := range slices.Sorted(maps.Keys(incomplete)) {
		whole.Bad = append(whole.Bad, source.BadRecord{Record: b.Origin(row), Err: errLeftOut(incomplete[row], "a transformer needs it")})
	}
	return whole, nil
}
