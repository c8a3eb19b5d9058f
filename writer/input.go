package writer

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/event"
	"github.com/hudi-go/hudi/internal/keygen"
	"github.com/hudi-go/hudi/internal/merge"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/parallel"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/timeline"
)

// Spooled batches have the stored layout, then the operation of each row, then
// perhaps the position of the row that it replaces.
var (
	opType       = &schema.Type{Kind: schema.Boolean} // a byte a row
	positionType = &schema.Type{Kind: schema.Long}
)

func withOps(v merge.Versions) *column.Batch {
	ops := &column.Vector{Type: opType, Len: v.Len, Values: column.Values{Width: 1, Data: column.BytesOf(v.Ops)}}
	return &column.Batch{Len: v.Len, Cols: append(slices.Clip(v.Cols), ops)}
}

// versionsOf is the inverse of withOps, for a layout of the given width.
func versionsOf(b *column.Batch, width int) merge.Versions {
	return merge.Versions{Batch: &column.Batch{Len: b.Len, Cols: b.Cols[:width:width]}, Ops: column.As[merge.Op](b.Cols[width].Data)}
}

// preparer checks chunks of input, gives the rows their keys and sorts them by destination.
type preparer struct {
	*write
	want     rows.Want
	keys     *keygen.Generator
	rule     *merge.Rule
	bucketer *keygen.Bucketer
	stored   []int // for each wanted field, its position in the stored layout; -1 for the delete flag alone

	mu   sync.Mutex
	runs map[string]*column.Vector // by partition
}

// prepared is a chunk that is ready to spool, or else its fault.
type prepared struct {
	rows     int
	pieces   []piece
	borrowed bool
	err      error
}

type piece struct {
	to destination
	column.Span
}

func (w *write) newPreparer() (p *preparer, err error) {
	p = &preparer{write: w, bucketer: w.shape.Bucketer(), runs: map[string]*column.Vector{}}
	if p.keys, err = w.shape.Keys(); err != nil {
		return nil, err
	}
	if p.rule, err = w.shape.Rule(); err != nil {
		return nil, err
	}
	isDelete := w.onlyRemoves()
	p.want = rows.Want{Row: &schema.Type{Kind: schema.Struct}, IgnoreOthers: isDelete, FillNested: w.Operation != timeline.OpUpsert || w.allowMissing}
	identifying := w.shape.ColumnsOf(slices.Concat(w.shape.Props.Key, w.shape.Props.Partition))
	if w.Operation == timeline.OpDeletePartition {
		identifying = w.shape.ColumnsOf(w.shape.Props.Partition)
	}
	p.want.Check = func(in *rows.Input) error { return p.prepare(rows.Ready(in, nil)).err }
	for c, f := range w.shape.Target.Row.Fields {
		if c >= meta.Count && (!isDelete || slices.Contains(identifying, c)) {
			if slices.Contains(identifying, c) {
				f.Default = nil // a row is not to be identified by what it left out
			}
			p.want.Row.Fields, p.stored = append(p.want.Row.Fields, f), append(p.stored, c)
		}
	}
	if !isDelete && p.want.Row.FieldIndex(meta.IsDeleted) < 0 {
		flag := schema.Field{Name: meta.IsDeleted, Type: &schema.Type{Kind: schema.Boolean, Nullable: true}}
		p.want.Row.Fields, p.stored = append(p.want.Row.Fields, flag), append(p.stored, -1)
	}
	return p, nil
}

// ingest consumes the input, once, into the spool. A loader may take rows out of it on the way.
func (w *write) ingest(ctx context.Context, loader *loader) error {
	p, err := w.newPreparer()
	if err != nil {
		return err
	}
	tasks := func(yield func(parallel.Task[prepared], error) bool) {
		for chunk, err := range w.Rows.Chunks(ctx, p.want) {
			if !yield(parallel.One(func(context.Context) (prepared, error) { return p.prepare(chunk), nil }), err) {
				return
			}
		}
	}
	var before int64
	progress := w.table.Events.Track(event.PhaseIngest, 0)
	for chunk, err := range parallel.Flatten(ctx, runtime.GOMAXPROCS(0), 1, tasks) {
		if fault, ok := errors.AsType[*errs.RowError](chunk.err); ok {
			fault.Row += before
		}
		if err == nil {
			err = w.keep(chunk, loader)
		}
		if err != nil {
			return err
		}
		before += int64(chunk.rows)
		progress.Add(chunk.rows)
	}
	return w.input.Settle()
}

func (w *write) keep(chunk prepared, loader *loader) error {
	for _, piece := range chunk.pieces {
		if err := w.input.Add(piece.to, piece.Span, chunk.borrowed); err != nil {
			return err
		}
		if err := loader.offer(piece.to); err != nil {
			return err
		}
	}
	return chunk.err
}

func (p *preparer) prepare(chunk rows.Chunk) prepared {
	in, err := chunk()
	if err != nil || in.Len == 0 {
		return prepared{err: err}
	}
	out := prepared{rows: in.Len}
	v, err := p.check(in)
	if err == nil {
		var copied bool
		out.pieces, copied, err = p.route(v, in)
		out.borrowed = in.Borrowed && !copied
	}
	if fault, ok := errors.AsType[*errs.RowError](err); ok && in.Where != nil && fault.Where == "" {
		fault.Where = in.Where(int(fault.Row))
	}
	out.err = err
	return out
}

// check returns the input in the stored layout, with its keys.
func (p *preparer) check(in *rows.Input) (v merge.Versions, err error) {
	v.Batch = &column.Batch{Len: in.Len, Cols: make([]*column.Vector, len(p.shape.Target.Row.Fields))}
	var flags *column.Vector
	for i, c := range p.stored {
		if c >= 0 {
			v.Cols[c] = in.Cols[i]
		} else {
			flags = in.Cols[i]
		}
	}
	if p.Operation == timeline.OpDelete {
		v.Ops = slices.Repeat([]merge.Op{merge.UnorderedDelete}, v.Len)
	} else {
		v.Ops = p.rule.OpsOf(v.Batch, flags)
	}
	for _, row := range in.Deletes {
		v.Ops[row] = merge.UnorderedDelete
	}
	var live []byte // a delete needs only what identifies its row
	if v.HasDeletes() {
		live = make([]byte, v.Len)
		for row, op := range v.Ops {
			if !op.IsDelete() {
				live[row] = 1
			}
		}
	}
	for i, c := range p.stored {
		if c >= 0 && v.Cols[c] == nil {
			if v.Cols[c], err = p.fillMissing(i, v.Len, live); err != nil {
				return v, errs.InField(p.want.Row.Fields[i].Name, err)
			}
		}
	}
	if p.placeholder != "" && slices.ContainsFunc(v.Cols, func(c *column.Vector) bool {
		return c != nil && c.Width == 0 && bytes.Contains(c.Data, column.View(p.placeholder))
	}) {
		p.sawPlaceholder.Store(true)
	}
	if len(p.shape.Props.Key) > 0 && p.Operation != timeline.OpDeletePartition && !p.keysCanWait(v) {
		if v.Cols[meta.RecordKey], err = p.keys.Keys(fieldsOf(v.Batch)); err != nil {
			return v, err
		}
	}
	return v, p.checkValues(v, in, live)
}

// keysCanWait reports whether nothing needs the rows' keys before they are encoded, when they take no lasting memory.
func (p *preparer) keysCanWait(v merge.Versions) bool {
	return !p.looksUp() && !p.sorted && p.bucketer == nil && p.keys.Integers(fieldsOf(v.Batch)) != nil
}

func fieldsOf(stored *column.Batch) *column.Batch {
	return &column.Batch{Len: stored.Len, Cols: stored.Cols[meta.Count:]}
}

var errWouldErase = fmt.Errorf("%w, so the upsert would erase its stored values (AllowMissingFields or --allow-missing-fields lets it)", rows.ErrMissingField)

// erases reports whether a column that the input lacks would overwrite stored values unasked.
func (w *write) erases(rule *merge.Rule) bool {
	return w.Operation == timeline.OpUpsert && !w.allowMissing && !rule.SkipNulls && !rule.SkipDefaults
}

// fillMissing makes up a column that the input lacks, where that can lose nothing.
func (p *preparer) fillMissing(wanted, n int, live []byte) (*column.Vector, error) {
	f, c, props := p.want.Row.Fields[wanted], p.stored[wanted], p.shape.Props
	onlyDeletes := live != nil && !slices.Contains(live, 1)
	switch {
	case slices.Contains(p.shape.ColumnsOf(props.Key), c):
		return nil, rows.ErrMissingField
	case onlyDeletes:
		return column.Nulls(f.Type, n), nil
	case strings.EqualFold(f.Name, meta.IsDeleted):
		f.Default = json.RawMessage("false")
	case slices.Contains(p.shape.ColumnsOf(props.Partition), c), !f.Type.Nullable && f.Default == nil:
		return nil, rows.ErrMissingField
	case p.erases(p.rule):
		return nil, errWouldErase
	}
	one := column.New(f.Type)
	if err := rows.AppendDefault(one, f); err != nil {
		return nil, err
	}
	return one.Take(make([]int32, n)), nil
}

func (p *preparer) checkValues(v merge.Versions, in *rows.Input, live []byte) error {
	props := p.shape.Props
	isLive := func(row int32) bool { return live == nil || live[row] == 1 }
	for i, c := range p.stored {
		if c < 0 {
			continue
		}
		name, counted := p.want.Row.Fields[i].Name, live
		isKey := slices.Contains(p.shape.ColumnsOf(props.Key), c)
		if isKey && !v.Cols[c].Type.Nested() {
			counted = nil // a delete's key counts too
		}
		if isKey || slices.Contains(p.shape.ColumnsOf(props.Partition), c) {
			if at := slices.IndexFunc(in.Absent[i], func(row int32) bool { return isKey || isLive(row) }); at >= 0 {
				return errs.At(int(in.Absent[i][at]), name, errors.New("the row lacks this key or partition field"))
			}
		}
		if err := v.Cols[c].Check(counted); err != nil {
			return errs.InField(name, err)
		}
	}
	for i, values := range p.rule.OrderingOf(v.Batch) {
		for row := 0; values != nil && values.Valid != nil && row < v.Len; row++ {
			if values.IsNull(row) && isLive(int32(row)) {
				return errs.At(row, p.rule.Ordering[i], errors.New("the ordering value is null or missing"))
			}
		}
		isFloat := values != nil && (values.Type.Kind == schema.Float || values.Type.Kind == schema.Double)
		for row := 0; isFloat && row < v.Len; row++ {
			if math.IsNaN(values.Float(row)) {
				return errs.At(row, p.rule.Ordering[i], errors.New("the ordering value is NaN, which no later row could beat"))
			}
		}
	}
	return nil
}
