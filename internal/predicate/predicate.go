// Package predicate applies a filter to rows, and to the statistics that stand for them.
package predicate

import (
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/parquet"
	"github.com/hudi-go/hudi/schema"
)

// Predicate is a filter bound to a row type, with every Not pushed down to a
// comparison. A nil Predicate keeps all rows.
type Predicate struct {
	op      filter.Op
	negated bool // only OpIn and OpIsNull can be
	args    []*Predicate

	path   []int
	typ    *schema.Type
	values *column.Vector // in order
}

const maxDepth = 1000

var opposites = map[filter.Op]filter.Op{
	filter.OpLt: filter.OpGe, filter.OpLe: filter.OpGt, filter.OpGt: filter.OpLe, filter.OpGe: filter.OpLt,
	filter.OpAnd: filter.OpOr, filter.OpOr: filter.OpAnd,
}

// Bind checks a filter's fields and values against a row type.
func Bind(e filter.Expr, row *schema.Type) (*Predicate, error) {
	p, err := bind(e, row, false, 0)
	if err != nil {
		return nil, errs.New(errs.Invalid, "filter: %w", err)
	}
	if KeepsAll(e) {
		return nil, nil
	}
	return p, nil
}

// KeepsAll reports whether a filter's empty parts make it true of every row.
func KeepsAll(e filter.Expr) bool { return isAlways(true, e, 0) }

func isAlways(outcome bool, e filter.Expr, depth int) bool {
	switch {
	case depth > maxDepth:
	case e.Op == "":
		return outcome
	case e.Op == filter.OpNot && len(e.Args) == 1:
		return isAlways(!outcome, e.Args[0], depth+1)
	case e.Op == filter.OpAnd || e.Op == filter.OpOr:
		oneDecides := outcome == (e.Op == filter.OpOr)
		for _, arg := range e.Args {
			if isAlways(outcome, arg, depth+1) == oneDecides {
				return oneDecides
			}
		}
		return !oneDecides
	}
	return false
}

func bind(e filter.Expr, row *schema.Type, negated bool, depth int) (*Predicate, error) {
	if e.Op == "" {
		e = filter.And()
	}
	p := &Predicate{op: e.Op, negated: negated}
	opposite, hasOpposite := opposites[e.Op]
	if negated && hasOpposite {
		p.op, p.negated = opposite, false
	}
	switch {
	case depth > maxDepth:
		return nil, fmt.Errorf("it nests deeper than %d levels", maxDepth)
	case e.Op == filter.OpNot && len(e.Args) == 1:
		return bind(e.Args[0], row, !negated, depth+1)
	case e.Op == filter.OpAnd || e.Op == filter.OpOr:
		for _, arg := range e.Args {
			bound, err := bind(arg, row, negated, depth+1)
			if err != nil {
				return nil, err
			}
			p.args = append(p.args, bound)
		}
		return p, nil
	case e.Op == filter.OpIn, e.Op == filter.OpIsNull, hasOpposite && len(e.Values) == 1:
		return p, p.bindField(e, row)
	}
	return nil, fmt.Errorf("%q is not an operator, or has the wrong number of operands", e.Op)
}

func (p *Predicate) bindField(e filter.Expr, row *schema.Type) error {
	if p.path, p.typ = row.Find(e.Field); p.typ == nil {
		return errs.New(errs.SchemaMismatch, "the table has no field %q", e.Field)
	}
	if p.typ.Nested() && e.Op != filter.OpIsNull {
		return fmt.Errorf("field %q is a %v, which cannot be compared", e.Field, p.typ.Kind)
	}
	values := column.New(p.typ)
	for _, value := range e.Values {
		err := p.appendOperand(values, value)
		if err == nil && values.Valid != nil {
			err = errors.New("nothing compares with null: use IS NULL")
		}
		if err != nil {
			return fmt.Errorf("field %q: %w", e.Field, err)
		}
	}
	order, compare := column.Sequence(values.Len), column.Comparer(values, values)
	slices.SortFunc(order, func(i, j int32) int { return compare(int(i), int(j)) })
	p.values = values.Take(order)
	return nil
}

// Columns returns the top-level columns that the predicate looks at.
func (p *Predicate) Columns() (columns []int) {
	if p == nil {
		return nil
	}
	for _, arg := range p.args {
		columns = append(columns, arg.Columns()...)
	}
	return append(columns, p.path[:min(1, len(p.path))]...)
}

// Select returns the rows of a batch that the predicate keeps.
func (p *Predicate) Select(b *column.Batch) []int32 { return p.narrow(b, column.Sequence(b.Len)) }

// narrow reduces rows, in place, to those that it keeps.
func (p *Predicate) narrow(b *column.Batch, rows []int32) []int32 {
	switch p.op {
	case filter.OpAnd:
		for _, arg := range p.args {
			rows = arg.narrow(b, rows)
		}
		return rows
	case filter.OpOr:
		kept := make([]bool, b.Len)
		for _, arg := range p.args {
			for _, row := range arg.narrow(b, slices.Clone(rows)) {
				kept[row] = true
			}
		}
		return slices.DeleteFunc(rows, func(row int32) bool { return !kept[row] })
	}
	v := b.Field(p.path)
	if p.op == filter.OpIsNull {
		return slices.DeleteFunc(rows, func(row int32) bool { return v.IsNull(int(row)) == p.negated })
	}
	if v.Valid != nil {
		rows = slices.DeleteFunc(rows, func(row int32) bool { return v.Valid[row] == 0 })
		v = &column.Vector{Type: v.Type, Len: v.Len, Values: v.Values}
	}
	compare, accepted, n := column.Comparer(v, p.values), p.accepted(), 0
	if p.values.Len != 1 {
		return slices.DeleteFunc(rows, func(row int32) bool {
			_, found := sort.Find(p.values.Len, func(i int) int { return compare(int(row), i) })
			return found == p.negated
		})
	}
	for _, row := range rows {
		rows[n] = row
		n += accepted[compare(int(row), 0)+1]
	}
	return rows[:n]
}

// accepted has 1 for each way of comparing with one value that keeps a row: less, equal, greater.
func (p *Predicate) accepted() [3]int {
	switch {
	case p.op == filter.OpLt:
		return [3]int{1, 0, 0}
	case p.op == filter.OpLe:
		return [3]int{1, 1, 0}
	case p.op == filter.OpGt:
		return [3]int{0, 0, 1}
	case p.op == filter.OpGe:
		return [3]int{0, 1, 1}
	case p.negated:
		return [3]int{1, 0, 1}
	}
	return [3]int{0, 1, 0}
}

// Paths returns the positions of the fields that the predicate looks at.
func (p *Predicate) Paths() (paths [][]int) {
	if p.op != filter.OpAnd && p.op != filter.OpOr {
		return [][]int{p.path}
	}
	for _, arg := range p.args {
		paths = append(paths, arg.Paths()...)
	}
	slices.SortFunc(paths, slices.Compare)
	return slices.CompactFunc(paths, slices.Equal)
}

// MayKeep is Ranges for one zone, whose columns need not agree on its number of rows.
func (p *Predicate) MayKeep(boundsOf func(path []int) (column.Bounds, bool)) bool {
	const zoneRows = 2 // so that one null can stand for some, and two for all
	return len(p.Ranges(zoneRows, func(path []int, _ *schema.Type) (column.Bounds, bool) {
		b, known := boundsOf(path)
		if !known {
			return b, false
		}
		nulls := min(b.Nulls[0], 1)
		if b.Nulls[0] == b.Rows[0] {
			nulls = zoneRows
		}
		b.Nulls, b.Rows = []int64{nulls}, []int64{zoneRows}
		return b, true
	})) > 0
}

// Ranges returns those of n rows that the predicate may keep, going by the bounds
// that boundsOf knows for the zones that the rows are divided into.
func (p *Predicate) Ranges(n int, boundsOf func(path []int, t *schema.Type) (column.Bounds, bool)) (ranges []parquet.Range) {
	all := parquet.AddRange(nil, parquet.Range{To: n})
	switch {
	case p == nil:
		return all
	case p.op == filter.OpAnd:
		for i := 0; i < len(p.args) && len(all) > 0; i++ {
			all = parquet.Intersect(all, p.args[i].Ranges(n, boundsOf))
		}
		return all
	case p.op == filter.OpOr:
		for _, arg := range p.args {
			ranges = parquet.Union(ranges, arg.Ranges(n, boundsOf))
		}
		return ranges
	case p.typ.Nested():
		return all
	}
	bounds, known := boundsOf(p.path, p.typ)
	if !known {
		return all
	}
	least, greatest := column.Comparer(bounds.Min, p.values), column.Comparer(bounds.Max, p.values)
	return parquet.RangesWhere(bounds.Rows, func(zone int) bool {
		allNull := bounds.Nulls[zone] == bounds.Rows[zone]
		switch {
		case p.op == filter.OpIsNull && !p.negated:
			return bounds.Nulls[zone] != 0
		case allNull || p.op == filter.OpIsNull || bounds.Min.IsNull(zone):
			return !allNull
		case p.op != filter.OpIn:
			return p.accepted()[least(zone, 0)+1]+p.accepted()[greatest(zone, 0)+1] > 0
		}
		first := sort.Search(p.values.Len, func(i int) bool { return least(zone, i) <= 0 })
		if first == p.values.Len {
			return p.negated
		}
		if p.negated {
			return least(zone, first) != 0 || greatest(zone, first) != 0
		}
		return greatest(zone, first) >= 0
	})
}
