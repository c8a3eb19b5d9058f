// Package compile resolves the names and types of a query by Spark's rules, and writes it in DuckDB's SQL.
//
// Nothing passes through untranslated, so a function that DuckDB has under the same name cannot give
// another answer. Where DuckDB has nothing that agrees with Spark, the SQL calls a Go function.
package compile

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/transform/sql/internal/syntax"
)

// Input is the table that a plan reads. Its columns are those of the input, and then a long that numbers the rows.
const Input = "input"

// Plan is a query for rows of one schema.
type Plan struct {
	SQL    string
	Schema *schema.Schema
	// Whole says that the query must see a whole round. If not, any part of a round gives its part of
	// the result, and the SQL gives one more column than Schema has: the number of the input row.
	Whole     bool
	Functions []Function
	// Untouched names the input's fields whose values can change nothing but their own copies in the result.
	Untouched []string
}

// Function is a Go function that a plan's SQL calls.
type Function struct {
	Name   string
	Params []*schema.Type
	Result *schema.Type
	Call   func(args *column.Batch) (*column.Vector, error)
}

type compiler struct {
	in             *schema.Schema
	now            time.Time
	plan           Plan
	functions      map[string]string // names by signature, since GROUP BY matches expressions by their text
	names          int
	seen           traits
	used, selected map[string]bool // the input's fields that are computed from, and those in a select list
}

// Compile plans a query, in which current_timestamp is now.
func Compile(query *syntax.Query, in *schema.Schema, now time.Time) (plan *Plan, err error) {
	defer syntax.Catch(&err)
	c := &compiler{in: in, now: now, functions: map[string]string{}, used: map[string]bool{}, selected: map[string]bool{}}
	result := c.relation(query, env{carry: true})
	var items []string
	var fields []schema.Field
	output := func(f schema.Field, v value) {
		f.Type = stored(v.typ)
		items, fields = append(items, typed(v.sql, f.Type).sql), append(fields, f)
	}
	flag := result.deleted
	for i, col := range result.columns {
		switch {
		case col.field.Name == "":
			syntax.Fail("result column %d needs a name: give it one with AS", i+1)
		case !strings.EqualFold(col.field.Name, source.DeletedField):
			output(col.field, col.value)
		case result.lostDeletes:
		case flag == "" || col.fromFlag:
			output(col.field, col.value)
			flag = ""
		default: // the query makes deletes of its own
			output(col.field, format(booleanType, "($1 OR $2)", c.coerce(col.value, booleanType), value{flag, booleanType}))
			flag = ""
		}
	}
	if flag != "" && !result.lostDeletes {
		output(schema.Field{Name: source.DeletedField}, value{flag, &schema.Type{Kind: schema.Boolean, Nullable: true}})
	}
	if c.plan.Schema = in.With(fields...); c.plan.Schema.Err() != nil {
		return nil, fmt.Errorf("the result's %w", c.plan.Schema.Err())
	}
	if c.plan.Whole = c.plan.Whole || result.row == ""; !c.plan.Whole {
		items = append(items, result.row)
	}
	c.plan.SQL = "SELECT " + strings.Join(items, ", ") + " FROM " + result.sql
	if c.plan.Whole {
		order := slices.Clone(result.order)
		if result.row != "" {
			order = append(order, result.row)
		}
		c.plan.SQL += clause(" ORDER BY ", order)
	}
	for _, f := range in.Fields() {
		// Where rows meet, even a column that is only selected can be compared, as by DISTINCT.
		if !c.used[f.Name] && (!c.plan.Whole || !c.selected[f.Name]) {
			c.plan.Untouched = append(c.plan.Untouched, f.Name)
		}
	}
	return &c.plan, nil
}

// fresh returns a column name that is unique in the plan, and that DuckDB's messages can show.
func (c *compiler) fresh(name string) string {
	if c.names++; c.names > 1<<17 {
		syntax.Fail("the query is too large")
	}
	return fmt.Sprintf(`"%s#%d"`, strings.NewReplacer(`"`, "", "\x00", "").Replace(name), c.names)
}

func clause(keyword string, items []string) string {
	if len(items) == 0 {
		return ""
	}
	return keyword + strings.Join(items, ", ")
}

func mapped[From, To any](from []From, f func(From) To) []To {
	to := make([]To, len(from))
	for i, item := range from {
		to[i] = f(item)
	}
	return to
}
