package writer

import (
	"errors"
	"slices"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/keygen"
	"github.com/hudi-go/hudi/internal/merge"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/output"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/timeline"
)

// destination is a bin of rows that go to the same place.
type destination struct {
	partition string
	bucket    int
	scope     scope
}

// scope says where a bin's keys are looked for.
type scope uint8

const (
	ownPartition scope = iota
	// everywhere is for a global index, whose rows carry their partition paths, and for deletes that name no partition.
	everywhere
	// ownPartitionFirst is for deletes whose partition value is null or empty. That
	// is the default partition if the key is there, and otherwise it means "unknown".
	ownPartitionFirst
)

// route cuts checked rows into pieces by destination. It reports whether it had to copy them.
func (p *preparer) route(v merge.Versions, in *rows.Input) (pieces []piece, copied bool, err error) {
	paths, pathOf, err := p.keys.Partitions(fieldsOf(v.Batch))
	if err != nil {
		return nil, false, err
	}
	destinations := make([]destination, len(paths))
	for i, path := range paths {
		destinations[i] = destination{partition: path, bucket: output.NoBucket}
	}
	r := regrouping{destinations, pathOf, v.Len}
	switch {
	case p.shape.Props.Index.Global && p.looksUp():
		v.Cols[meta.PartitionPath] = pathColumn(paths, pathOf, v.Len)
		r = regrouping{[]destination{{bucket: output.NoBucket, scope: everywhere}}, nil, v.Len}
	case p.looksUp() && v.HasDeletes():
		if err := p.scopeDeletes(&r, v, in); err != nil {
			return nil, false, err
		}
	case !p.looksUp() && p.bucketer != nil && !p.onlyRemoves():
		r.refine(bucketsOf(p.bucketer, v.Batch))
	}
	if !p.looksUp() && v.HasDeletes() {
		// Where nothing is looked up, a row that is marked as deleted is simply not written.
		kept := column.Where(v.Len, func(row int) bool { return !v.Ops[row].IsDelete() })
		v, r = v.Take(kept), regrouping{r.destinations, column.Gather(r.numbers(), kept), len(kept)}
		pieces, _ = r.cut(withOps(v))
		return pieces, true, nil
	}
	if p.Operation == timeline.OpDelete {
		clear(v.Cols[meta.Count:])
	}
	b, c := withOps(v), meta.Count+p.keys.Determined(paths)
	if pathOf == nil || c < meta.Count || p.looksUp() || p.bucketer != nil || b.Len < column.LargeGroup*len(paths) {
		pieces, copied = r.cut(b)
		return pieces, copied, nil
	}
	// The partition field need not be copied: each piece views a run of its one value.
	values := b.Cols[c]
	b.Cols = slices.Clone(b.Cols)
	b.Cols[c] = nil
	if pieces, copied = r.cut(b); !copied {
		b.Cols[c] = values
	}
	for number, row := 0, 0; copied && number < len(pieces); number++ {
		row += slices.Index(pathOf[row:], int32(number))
		pieces[number].Batch.Cols[c] = p.runOf(paths[number], values, row, pieces[number].Len())
	}
	return pieces, copied, nil
}

// runOf returns n copies of a row's value, which is that of its whole partition.
func (p *preparer) runOf(partition string, values *column.Vector, row, n int) *column.Vector {
	const mostRuns = 256
	p.mu.Lock()
	defer p.mu.Unlock()
	run := p.runs[partition]
	if run == nil || run.Len < n {
		if len(p.runs) >= mostRuns {
			clear(p.runs)
		}
		run = values.Take(slices.Repeat([]int32{int32(row)}, n+n/4))
		p.runs[partition] = run
	}
	return run.Slice(0, n)
}

func pathColumn(paths []string, pathOf []int32, rows int) *column.Vector {
	all := column.New(meta.Text)
	for _, path := range paths {
		all.PushBytes(column.View(path))
	}
	if pathOf == nil {
		pathOf = make([]int32, rows)
	}
	return all.Take(pathOf)
}

// isBlank reports whether a partition value is what a caller leaves in a field that it does not know.
func isBlank(values *column.Vector, row int) bool {
	switch values.Type.Kind {
	case schema.String, schema.Enum:
		return values.IsNull(row) || len(values.At(row)) == 0
	case schema.Date, schema.Timestamp:
		return values.IsNull(row) || values.Time(row).IsZero()
	}
	return values.IsNull(row)
}

// scopeDeletes widens the search for the deletes that name no part of their partition, beyond what their key does.
func (p *preparer) scopeDeletes(r *regrouping, v merge.Versions, in *rows.Input) error {
	scopes, named, lacking := make([]scope, v.Len), make([]bool, v.Len), ""
	for _, name := range p.shape.Props.Partition {
		if slices.Contains(p.shape.Props.Key, name) {
			continue
		}
		path, _ := p.shape.Target.Row.Find(name)
		values, wanted := v.Field(path), slices.Index(p.stored, path[0])
		absent := in.Absent[wanted]
		if in.Cols[wanted] == nil {
			absent = column.Sequence(v.Len)
		}
		// Searching every partition would lose its order among the upserts.
		if at := slices.IndexFunc(in.Deletes, func(row int32) bool { return isBlank(values, int(row)) }); at >= 0 {
			return errs.At(int(in.Deletes[at]), name, errors.New("a delete among upserts needs its partition, unless the table's index is global"))
		}
		if len(absent) > 0 && p.Operation != timeline.OpDelete {
			return errs.At(int(absent[0]), name, errors.New("the row lacks this partition field, which only Delete can do without"))
		}
		for row := 0; row < v.Len && p.Operation == timeline.OpDelete; row++ {
			if !isBlank(values, row) {
				named[row] = true
			} else if scopes[row] == ownPartition {
				scopes[row] = ownPartitionFirst
			}
		}
		for _, row := range absent {
			scopes[row], lacking = everywhere, name
		}
	}
	for row, isNamed := range named {
		if isNamed && scopes[row] == everywhere {
			return errs.At(row, lacking, errors.New("a delete needs all of its partition fields, or none"))
		} else if isNamed {
			scopes[row] = ownPartition
		}
	}
	r.refine(func(row int, d destination) destination {
		if d.scope = scopes[row]; d.scope == everywhere {
			d.partition = ""
		}
		return d
	})
	return nil
}

func bucketsOf(bucketer *keygen.Bucketer, b *column.Batch) func(int, destination) destination {
	return func(row int, d destination) destination {
		d.bucket = bucketer.Bucket(b.Cols[meta.RecordKey].At(row))
		return d
	}
}

// regrouping gives each of some rows a destination.
type regrouping struct {
	destinations []destination
	numberOf     []int32 // nil if all have the first
	rows         int
}

func (r *regrouping) numbers() []int32 {
	if r.numberOf == nil {
		r.numberOf = make([]int32, r.rows)
	}
	return r.numberOf
}

// refine changes the bucket or scope of each row's destination.
func (r *regrouping) refine(change func(row int, d destination) destination) {
	var refined []destination
	known := map[[3]int32]int32{}
	for row, old := range r.numbers() {
		d := change(row, r.destinations[old])
		id := [3]int32{old, int32(d.bucket), int32(d.scope)}
		number, seen := known[id]
		if !seen {
			number = int32(len(refined))
			known[id], refined = number, append(refined, d)
		}
		r.numberOf[row] = number
	}
	r.destinations = refined
}

// cut returns each destination's rows. Long runs stay where they are; otherwise the rows are copied.
func (r *regrouping) cut(b *column.Batch) (pieces []piece, copied bool) {
	const longRun = 2048
	if r.numberOf == nil {
		return []piece{{r.destinations[0], b.All()}}, false
	}
	for from, to := 0, 0; from < b.Len && len(pieces) <= b.Len/longRun; from = to {
		for to = from; to < b.Len && r.numberOf[to] == r.numberOf[from]; {
			to++
		}
		if pieces = append(pieces, piece{r.destinations[r.numberOf[from]], column.Span{Batch: b, From: from, To: to}}); to == b.Len {
			return pieces, false
		}
	}
	pieces = nil
	for number, span := range b.Scatter(r.numberOf, len(r.destinations)) {
		pieces = append(pieces, piece{r.destinations[number], span})
	}
	return pieces, true
}
