package merge

import (
	"bytes"
	"slices"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/meta"
)

// Op is what a version does to its key.
type Op uint8

// The operations.
const (
	Upsert Op = iota
	// Delete competes by its ordering value, like an upsert.
	Delete
	// UnorderedDelete beats every earlier version, and loses to every later one.
	UnorderedDelete
	// Settled is an upsert that has been merged with every earlier version already.
	Settled
)

// IsDelete reports whether the version removes its key.
func (o Op) IsDelete() bool { return o == Delete || o == UnorderedDelete }

// Versions are rows with their operations.
type Versions struct {
	*column.Batch
	Ops []Op
	// Lacks is nil, or has for each row nil or the columns that its partial update leaves out.
	Lacks [][]bool
}

// HasDeletes reports whether any version removes its key.
func (v Versions) HasDeletes() bool {
	return bytes.IndexByte(column.BytesOf(v.Ops), byte(Delete)) >= 0 || bytes.IndexByte(column.BytesOf(v.Ops), byte(UnorderedDelete)) >= 0
}

// Rows returns a batch as plain upserts.
func Rows(b *column.Batch) Versions { return Versions{Batch: b, Ops: make([]Op, b.Len)} }

// Take returns the given rows.
func (v Versions) Take(rows []int32) Versions {
	if len(rows) == v.Len && isSequence(rows) {
		return v
	}
	out := Versions{Batch: v.Batch.Take(rows), Ops: column.Gather(v.Ops, rows)}
	if v.Lacks != nil {
		out.Lacks = column.Gather(v.Lacks, rows)
	}
	return out
}

func isSequence(rows []int32) bool {
	for i, row := range rows {
		if int(row) != i {
			return false
		}
	}
	return true
}

// Concat joins one or more runs of versions that have the same columns.
func Concat(parts ...Versions) Versions {
	var out Versions
	var spans []column.Span
	for _, part := range parts {
		if part.Lacks != nil {
			out.Lacks = append(append(out.Lacks, make([][]bool, len(out.Ops)-len(out.Lacks))...), part.Lacks...)
		}
		spans, out.Ops = append(spans, part.All()), append(out.Ops, part.Ops...)
	}
	if out.Batch = column.Concat(spans); out.Lacks != nil {
		out.Lacks = append(out.Lacks, make([][]bool, out.Len-len(out.Lacks))...)
	}
	return out
}

func (v Versions) lacks(row, col int) bool {
	return v.Lacks != nil && v.Lacks[row] != nil && v.Lacks[row][col]
}

// contest returns a function that says whether row j of newer beats row i of older.
func (r *Rule) contest(older, newer Versions) func(i, j int) bool {
	if !r.EventTime {
		return func(int, int) bool { return true }
	}
	order, first := r.Order(older.Batch, newer.Batch), r.Paths[0][0]
	return func(i, j int) bool {
		op := newer.Ops[j]
		return op == UnorderedDelete || op == Settled || older.Ops[i] == UnorderedDelete || newer.lacks(j, first) || order(i, j) <= 0
	}
}

// Fold reduces versions, oldest first, to one for each key. keyOf numbers the
// keys from 0 in order of first appearance.
func (r *Rule) Fold(v Versions, keyOf []int32, keys int) Versions {
	if keys == v.Len {
		return v
	}
	folded, _ := r.fold(v, keyOf, keys)
	return folded
}

// fold also returns, for each key, the newest row that the result owes anything to.
func (r *Rule) fold(v Versions, keyOf []int32, keys int) (Versions, []int32) {
	wins := r.contest(v, v)
	winner := make([]int32, 0, keys)
	var c *combiner
	if r.Combines() || v.Lacks != nil {
		c = newCombiner(r, v, keys)
	}
	for row, key := range keyOf {
		isFirst := int(key) == len(winner)
		if isFirst {
			winner = append(winner, int32(row))
		}
		older := int(winner[key])
		newerWins := isFirst || wins(older, row)
		if newerWins {
			winner[key] = int32(row)
		}
		if c != nil {
			c.add(key, row, newerWins, isFirst || v.Ops[older].IsDelete() || v.Ops[row] != Upsert)
		}
	}
	if c == nil {
		return v.Take(winner), winner
	}
	return c.result(winner), c.source[meta.CommitTime]
}

// Overridden is the deletes that a fold forgets because a later version of the key beat them.
type Overridden struct {
	rule     *Rule
	versions Versions
	rowOf    map[int32]int // by key
}

// Overridden takes the arguments of Fold.
func (r *Rule) Overridden(v Versions, keyOf []int32, keys int) Overridden {
	o := Overridden{r, v, map[int32]int{}}
	if keys == v.Len || !v.HasDeletes() {
		return o
	}
	wins, winner := r.contest(v, v), make([]int, 0, keys)
	for row, key := range keyOf {
		if int(key) == len(winner) {
			winner = append(winner, row)
		} else if older := winner[key]; wins(older, row) {
			if known, ok := o.rowOf[key]; v.Ops[older].IsDelete() && (!ok || v.Ops[known] != UnorderedDelete) {
				o.rowOf[key] = older
			}
			winner[key] = row
		}
	}
	return o
}

// Apply returns the folded versions of keys, freed from the contest with each stored row that such a delete removes.
func (o Overridden) Apply(stored, folded Versions, keys []int32) Versions {
	if len(o.rowOf) == 0 {
		return folded
	}
	wins := o.rule.contest(stored, o.versions)
	folded.Ops = slices.Clone(folded.Ops)
	for i, key := range keys {
		switch row, ok := o.rowOf[key]; {
		case !ok || !wins(i, row):
		case folded.Ops[i].IsDelete():
			folded.Ops[i] = UnorderedDelete
		default:
			folded.Ops[i] = Settled
		}
	}
	return folded
}

// combiner tracks which row each column of each key comes from.
type combiner struct {
	rule   *Rule
	v      Versions
	source [][]int32 // by column, then key
}

func newCombiner(r *Rule, v Versions, keys int) *combiner {
	c := &combiner{r, v, make([][]int32, len(v.Cols))}
	for col, values := range v.Cols {
		if values != nil || col < meta.Count {
			c.source[col] = make([]int32, keys)
		}
	}
	return c
}

func (c *combiner) isGap(col int, row int32) bool {
	return c.v.lacks(int(row), col) || c.rule.isGap(c.v.Cols[col], col, int(row))
}

// add meets a key's next version. With whole, the winner takes nothing from the loser.
func (c *combiner) add(key int32, row int, newerWins, whole bool) {
	contributes := newerWins
	for col := meta.Count; col < len(c.source); col++ {
		if c.source[col] == nil {
			continue
		}
		current := &c.source[col][key]
		switch {
		case newerWins && (whole || !c.isGap(col, int32(row))):
			*current = int32(row)
		case !newerWins && !whole && c.isGap(col, *current) && !c.isGap(col, int32(row)):
			*current, contributes = int32(row), true
		}
	}
	for col := 0; contributes && col < meta.Count; col++ {
		c.source[col][key] = int32(row)
	}
}

func (c *combiner) result(winner []int32) Versions {
	out := Versions{Batch: &column.Batch{Len: len(winner), Cols: make([]*column.Vector, len(c.v.Cols))}, Ops: column.Gather(c.v.Ops, winner)}
	for col, values := range c.v.Cols {
		if values == nil {
			continue
		}
		out.Cols[col] = values.Take(c.source[col])
		for key, row := range c.source[col] {
			if !c.v.lacks(int(row), col) {
				continue
			}
			if out.Lacks == nil {
				out.Lacks = make([][]bool, len(winner))
			}
			if out.Lacks[key] == nil {
				out.Lacks[key] = make([]bool, len(c.v.Cols))
			}
			out.Lacks[key][col] = true
		}
	}
	return out
}

// NeedsWholeRows reports whether Merge needs every column of the older rows that the newer ones have.
func (r *Rule) NeedsWholeRows(newer Versions) bool { return r.Combines() || newer.Lacks != nil }

// Merge meets each older row with the newer row at the same position. Where
// changed is false the older row stands, and the result's row is of no use.
func (r *Rule) Merge(older, newer Versions) (result Versions, changed []bool) {
	changed = make([]bool, newer.Len)
	if !r.NeedsWholeRows(newer) {
		wins := r.contest(older, newer)
		for i := range changed {
			changed[i] = wins(i, i)
		}
		return newer, changed
	}
	alike := &column.Batch{Len: older.Len, Cols: slices.Clone(older.Cols)}
	for col, values := range newer.Cols {
		if values == nil {
			alike.Cols[col] = nil
		} else if alike.Cols[col] == nil {
			alike.Cols[col] = column.Nulls(values.Type, older.Len)
		}
	}
	pairs := column.Sequence(newer.Len)
	result, newest := r.fold(Concat(Versions{alike, older.Ops, older.Lacks}, newer), append(pairs, pairs...), newer.Len)
	for i, row := range newest {
		changed[i] = int(row) >= older.Len
	}
	return result, changed
}
