// Package syntax parses the part of Spark's SQL that the transformer runs: queries and temporary views.
package syntax

import "github.com/hudi-go/hudi/schema"

// Source is the name of the input.
const Source = "<SRC>"

// Relation is something that has rows.
type Relation interface{ relation() }

type (
	// Query is a relation with the clauses that may surround it.
	Query struct {
		With    []View
		Body    Relation
		OrderBy []Sort
		Limit   string // digits, or empty
	}
	// Select is one SELECT, up to its HAVING.
	Select struct {
		Distinct      bool
		Items         []Item
		From          Relation // may be nil
		Where, Having Expr
		GroupBy       []Expr
	}
	// SetOp is a UNION, INTERSECT or EXCEPT.
	SetOp struct {
		Op          string
		All         bool
		Left, Right Relation
	}
	// Values is an inline table.
	Values struct{ Rows [][]Expr }
	// Table names the source or a view.
	Table struct{ Name string }
	// Alias renames a relation, and its columns if any are given.
	Alias struct {
		Of      Relation
		Name    string
		Columns []string
	}
	// Join has the kind INNER, LEFT, RIGHT, FULL, SEMI or ANTI.
	Join struct {
		Kind        string
		Left, Right Relation
		On          Expr
		Using       []string
	}
	// Lateral is a LATERAL VIEW.
	Lateral struct {
		Of        Relation
		Generator *Call
		Outer     bool
		Name      string
		Columns   []string
	}
)

// View is a temporary view or a common table expression.
type View struct {
	Name  string
	Query Relation
}

// Item is one entry of a select list. Only a generator takes several names.
type Item struct {
	Value Expr
	Names []string
}

// Sort is one key of an ORDER BY.
type Sort struct {
	Key                    Expr
	Descending, NullsFirst bool
}

// Window is an OVER clause.
type Window struct {
	PartitionBy []Expr
	OrderBy     []Sort
	Frame       string // in standard SQL, or empty
}

// Expr is something that has a value.
type Expr interface{ expr() }

type (
	// Null is the literal NULL.
	Null struct{}
	// Boolean is TRUE or FALSE.
	Boolean bool
	// String is a string literal, with its escapes resolved.
	String string
	// Number is a numeric literal, with its sign. The suffix, such as L or BD, is in upper case.
	Number struct{ Digits, Suffix string }
	// Interval is an interval literal. Clock says that it names a unit below a day.
	Interval struct {
		Months, Micros int64
		Clock          bool
	}
	// Name is a column, perhaps with a relation before it and struct fields after it.
	Name []string
	// Star is * after a name, which may be empty.
	Star struct{ Of Name }
	// Call is a function or operator, named in lower case. CASE has conditions and values in turn, and then the ELSE.
	Call struct {
		Name                  string
		Args                  []Expr
		Distinct, IgnoreNulls bool
		Filter                Expr
		Over                  *Window
	}
	// Named is an argument with AS, as struct takes.
	Named struct {
		Value Expr
		Name  string
	}
	// Cast converts a value. Bits is 8 or 16 for the integer types that are held as an int.
	Cast struct {
		Value Expr
		To    *schema.Type
		Bits  int
	}
	// Lambda is the function that transform or filter applies.
	Lambda struct {
		Param string
		Body  Expr
	}
	// Subquery is EXISTS (query), In IN (query), or else the query's one value.
	Subquery struct {
		Query  *Query
		Exists bool
		In     Expr
	}
)

func (*Query) relation()   {}
func (*Select) relation()  {}
func (*SetOp) relation()   {}
func (*Values) relation()  {}
func (*Table) relation()   {}
func (*Alias) relation()   {}
func (*Join) relation()    {}
func (*Lateral) relation() {}

func (Null) expr()      {}
func (Boolean) expr()   {}
func (String) expr()    {}
func (Number) expr()    {}
func (Interval) expr()  {}
func (Name) expr()      {}
func (Star) expr()      {}
func (*Call) expr()     {}
func (*Named) expr()    {}
func (*Cast) expr()     {}
func (*Lambda) expr()   {}
func (*Subquery) expr() {}
