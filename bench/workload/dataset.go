package workload

import (
	"context"
	"fmt"
	"iter"
	"math"
	"reflect"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/table"
)

// Dataset is a kind of row, at some size.
type Dataset struct {
	Name   string
	Scale  float64
	Rows   int64 // in a loaded table
	Schema *schema.Schema

	whole, selective Query
	types            rowTypes
}

// minRows keeps every partition and file of the smallest table from being empty.
const minRows = 2_000

// NewDataset returns "orders" or "events" at a multiple of its full size.
func NewDataset(name string, scale float64) (*Dataset, error) {
	if !(scale > 0) || math.IsInf(scale, 0) {
		return nil, fmt.Errorf("the scale must be a positive number, not %v", scale)
	}
	d := &Dataset{Name: name, Scale: scale}
	switch name {
	case "orders":
		d.Rows = max(minRows, int64(5e6*scale))
		d.Schema = schema.Of[Order]()
		d.selective = Query{Columns: []string{"quantity", "price"}, Field: "quantity", AtMost: 2}
		d.types = structsOf[Order, markedOrder, narrowOrder]{
			row:  func(e edit) Order { return NewOrder(e.id, d.Rows, int(e.version), e.everyColumn) },
			mark: func(row Order, deleted bool) markedOrder { return markedOrder{row, deleted} },
		}
	case "events":
		d.Rows = max(minRows, int64(10e6*scale))
		d.Schema = schema.Of[Event]()
		d.selective = Query{Columns: []string{"severity", "amount"}, Field: "severity", AtMost: 2}
		d.types = structsOf[Event, markedEvent, narrowEvent]{
			row:  func(e edit) Event { return NewEvent(e.id, int(e.version), e.everyColumn) },
			mark: func(row Event, deleted bool) markedEvent { return markedEvent{row, deleted} },
		}
	default:
		return nil, fmt.Errorf("there is no dataset %q: choose orders or events", name)
	}
	for _, field := range d.Schema.Fields() {
		d.whole.Columns = append(d.whole.Columns, field.Name)
	}
	return d, nil
}

// A marked row can delete its key. A narrow row has the columns of the selective query.
type (
	markedOrder struct {
		Order
		Deleted bool `hudi:"_hoodie_is_deleted"`
	}
	markedEvent struct {
		Event
		Deleted bool `hudi:"_hoodie_is_deleted"`
	}
	narrowOrder struct {
		Quantity int32   `hudi:"quantity"`
		Price    float64 `hudi:"price"`
	}
	narrowEvent struct {
		Severity int32   `hudi:"severity"`
		Amount   *string `hudi:"amount,decimal(20,2)"`
	}
)

// Whole returns the query for all rows and columns.
func (d *Dataset) Whole() Query { return d.whole }

// Arrow yields the rows of a batch as record batches.
func (d *Dataset) Arrow(b Batch) iter.Seq[arrow.RecordBatch] {
	return d.types.of(b.edits(), b.DeleteEvery > 0).arrow()
}

// Structs returns the rows of a batch, held in a slice of structs.
func (d *Dataset) Structs(b Batch) table.Rows {
	return d.types.of(b.edits(), b.DeleteEvery > 0).structs()
}

// Maps returns the rows of a batch, held in a slice of maps.
func (d *Dataset) Maps(b Batch) table.Rows { return d.types.of(b.edits(), b.DeleteEvery > 0).maps() }

// ScanStructs runs one of the dataset's queries through structs, and passes a pointer to each to visit.
func (d *Dataset) ScanStructs(ctx context.Context, s *table.Snapshot, q Query, visit func(row any)) error {
	return d.types.scan(ctx, s, q, visit)
}

// rowTypes hides the Go types of a dataset's rows.
type rowTypes interface {
	of(edits []edit, marked bool) rowSource
	scan(ctx context.Context, s *table.Snapshot, q Query, visit func(row any)) error
}

type structsOf[Row, Marked, Narrow any] struct {
	row  func(edit) Row
	mark func(row Row, deleted bool) Marked
}

func (t structsOf[Row, Marked, _]) of(edits []edit, marked bool) rowSource {
	if marked {
		return generated[Marked]{edits, func(e edit) Marked { return t.mark(t.row(e), e.deletes) }}
	}
	return generated[Row]{edits, t.row}
}

func (structsOf[Row, _, Narrow]) scan(ctx context.Context, s *table.Snapshot, q Query, visit func(any)) error {
	if q.Field != "" {
		return Visit(table.Scan[Narrow](ctx, s, q.Filter()...), visit)
	}
	return Visit(table.Scan[Row](ctx, s), visit)
}

// Visit passes a pointer to each row to visit, which must not keep it.
func Visit[T any](rows iter.Seq2[T, error], visit func(row any)) error {
	var current T // one for all rows, since it escapes to the heap
	for row, err := range rows {
		if err != nil {
			return err
		}
		current = row
		visit(&current)
	}
	return nil
}

// rowSource gives the same rows in each form that a table takes.
type rowSource interface {
	arrow() iter.Seq[arrow.RecordBatch]
	structs() table.Rows
	maps() table.Rows
}

type generated[T any] struct {
	edits []edit
	row   func(edit) T
}

func (g generated[T]) arrow() iter.Seq[arrow.RecordBatch] {
	return func(yield func(arrow.RecordBatch) bool) {
		builder := newBatchBuilder(schema.Of[T]().Arrow())
		var row T
		for chunk := range slices.Chunk(g.edits, batchRows) {
			for _, e := range chunk {
				row = g.row(e)
				builder.add(&row)
			}
			if !yield(builder.NewRecordBatch()) {
				return
			}
		}
	}
}

func (g generated[T]) structs() table.Rows {
	rows := make([]T, len(g.edits))
	for i, e := range g.edits {
		rows[i] = g.row(e)
	}
	return table.Structs(rows)
}

func (g generated[T]) maps() table.Rows {
	row := arrow.StructOf(schema.Of[T]().Arrow().Fields()...)
	rows := make([]map[string]any, len(g.edits))
	for i, e := range g.edits {
		rows[i] = plain(reflect.ValueOf(g.row(e)), row).(map[string]any)
	}
	return table.Maps(rows)
}
