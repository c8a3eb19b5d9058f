// Package filter describes which rows a read keeps. A filter also lets the read
// skip the partitions, files, row groups and pages that cannot match.
//
// Fields are named with dots for nesting. Values are Go values of the field's
// kind, with strings for decimals and, if you like, for dates and times.
//
// As in SQL, a comparison with a null field is never true, even under [Not], and a
// number or time is compared exactly, even if the field could not hold it. But
// [Eq], [Ne] and [In] cut a time to the field's unit, and all comparisons round a
// float to the field's width, as a write does: a row is found by the value it was given.
package filter

// Expr is a condition on a row. The zero Expr keeps every row, also inside
// [Or]. It can be sent as JSON.
type Expr struct {
	Op     Op     `json:"op,omitempty"`
	Field  string `json:"field,omitempty"`
	Values []any  `json:"values,omitempty"`
	Args   []Expr `json:"args,omitempty"` // of And, Or and Not
}

// Op is the kind of an Expr.
type Op string

// The kinds of Expr.
const (
	OpIn     Op = "in"
	OpLt     Op = "<"
	OpLe     Op = "<="
	OpGt     Op = ">"
	OpGe     Op = ">="
	OpIsNull Op = "is null"
	OpAnd    Op = "and"
	OpOr     Op = "or"
	OpNot    Op = "not"
)

// Eq keeps the rows whose field equals value.
func Eq(field string, value any) Expr { return In(field, value) }

// Ne keeps the rows whose field is neither null nor value.
func Ne(field string, value any) Expr { return Not(Eq(field, value)) }

// Lt keeps the rows whose field is less than value.
func Lt(field string, value any) Expr { return Expr{Op: OpLt, Field: field, Values: []any{value}} }

// Le keeps the rows whose field is at most value.
func Le(field string, value any) Expr { return Expr{Op: OpLe, Field: field, Values: []any{value}} }

// Gt keeps the rows whose field is greater than value.
func Gt(field string, value any) Expr { return Expr{Op: OpGt, Field: field, Values: []any{value}} }

// Ge keeps the rows whose field is at least value.
func Ge(field string, value any) Expr { return Expr{Op: OpGe, Field: field, Values: []any{value}} }

// In keeps the rows whose field equals one of the values.
func In[T any](field string, values ...T) Expr {
	e := Expr{Op: OpIn, Field: field, Values: make([]any, len(values))}
	for i, value := range values {
		e.Values[i] = value
	}
	return e
}

// IsNull keeps the rows whose field is null.
func IsNull(field string) Expr { return Expr{Op: OpIsNull, Field: field} }

// NotNull keeps the rows whose field is not null.
func NotNull(field string) Expr { return Not(IsNull(field)) }

// And keeps the rows that all the conditions keep.
func And(all ...Expr) Expr { return Expr{Op: OpAnd, Args: all} }

// Or keeps the rows that any of the conditions keeps.
func Or(alternatives ...Expr) Expr { return Expr{Op: OpOr, Args: alternatives} }

// Not keeps the rows for which the condition is false.
func Not(condition Expr) Expr { return Expr{Op: OpNot, Args: []Expr{condition}} }
