package jdbc

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/source"
)

// snapshot is the transaction of one round, in which the rows that were planned for are the rows that are read.
type snapshot struct {
	*Source
	outer, ctx  context.Context // the caller's, and the transaction's
	cancel, end func()
	tx          *sql.Tx
	fields      []field
	to          conversion
}

func (s *Source) begin(ctx context.Context, req source.Request) (*snapshot, error) {
	s.release()
	// Cancelling is how to stop a query without reading the rest of its rows.
	inner, cancel := context.WithCancel(ctx)
	tx, err := s.db.BeginTx(inner, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
	if err != nil {
		cancel()
		return nil, err
	}
	s.release = func() {
		_ = tx.Rollback() // it has changed nothing, and may have ended
		cancel()
	}
	r := &snapshot{Source: s, outer: ctx, ctx: inner, cancel: cancel, end: s.release, tx: tx}
	return r, r.describe(req)
}

func (r *snapshot) describe(req source.Request) error {
	result, err := r.tx.QueryContext(r.ctx, "SELECT * FROM "+r.from+" LIMIT 0")
	if err != nil {
		return err
	}
	types, err := result.ColumnTypes()
	if err := errors.Join(err, result.Close()); err != nil {
		return err
	}
	for _, c := range types {
		r.fields = append(r.fields, r.dialect.field(c))
	}
	own, err := schemaOf(r.fields, req.Fallback)
	if err != nil {
		return err
	}
	r.to = conversion{table: r.table, incremental: -1, schema: cmp.Or(req.Schema, own), zeroIsNull: r.zeroIsNull}
	for _, f := range r.to.schema.Fields() {
		r.to.from = append(r.to.from, own.Row().FieldIndex(f.Name))
	}
	for i, f := range r.fields {
		if !slices.Contains(r.to.from, i) && !r.warned[f.name] {
			r.warned[f.name] = true
			r.log.Warn("a column of the database is not in the schema, and is left out", "column", f.name)
		}
	}
	if r.column != "" {
		r.to.incremental, err = r.dialect.findColumn(r.fields, r.column)
	}
	return err
}

// condition is a comparison of the incremental column, such as > with a value, or IS NULL with none.
type condition struct {
	operator string
	value    *string
}

// query selects from the rows that meet the conditions. Values are always bound, and never part of the SQL.
func (r *snapshot) query(what, suffix string, conditions ...condition) (*sql.Rows, error) {
	text, joint := "SELECT "+what+" FROM "+r.from, " WHERE "
	var arguments []any
	for _, c := range conditions {
		text, joint = text+joint+r.quotedColumn()+" "+c.operator, " AND "
		if c.value != nil {
			placeholder, argument := r.dialect.bind(len(arguments)+1, &r.fields[r.to.incremental], *c.value)
			text, arguments = text+" "+placeholder, append(arguments, argument)
		}
	}
	return r.tx.QueryContext(r.ctx, text+suffix, arguments...)
}

func (r *snapshot) quotedColumn() string { return r.dialect.quote(r.fields[r.to.incremental].name) }

// allColumns names the columns, so that one which is added meanwhile does not shift them.
func (r *snapshot) allColumns() string {
	names := make([]string, len(r.fields))
	for i, f := range r.fields {
		names[i] = r.dialect.quote(f.name)
	}
	return strings.Join(names, ", ")
}

// first returns the text of the one value that a query selects, or nil if there is no row.
func (r *snapshot) first(f field, what, suffix string, conditions ...condition) (*string, error) {
	result, err := r.query(what, suffix, conditions...)
	if err != nil {
		return nil, err
	}
	var value *string
	if c := newCells([]field{f}); result.Next() {
		if err = result.Scan(c.dests...); err == nil {
			value = new(string(c.cols[0].At(0)))
		}
	}
	return value, errors.Join(err, result.Err(), result.Close())
}

// selection is some of a round's rows.
type selection struct {
	conditions []condition
	ordered    bool
	skip       func(fingerprint uint64) bool // may be nil
}

// each scans the selected rows, and hands them on in parts until take returns false.
func (r *snapshot) each(s selection, take func(*cells) bool) (finished bool, err error) {
	suffix := ""
	if s.ordered {
		suffix = " ORDER BY " + r.quotedColumn()
	}
	result, err := r.query(r.allColumns(), suffix, s.conditions...)
	if err != nil {
		return false, err
	}
	defer func() {
		if !finished {
			r.cancel()
		}
		_ = result.Close() // it has closed itself at the end, and Err has told
	}()
	c := newCells(r.fields)
	for result.Next() {
		if err := result.Scan(c.dests...); err != nil {
			return false, err
		}
		if last := c.len() - 1; s.skip != nil && s.skip(c.fingerprint(last)) {
			c.truncate(last)
		}
		if c.len() > 0 && (c.size >= rows.ChunkBytes || c.len() >= rows.ChunkRows) {
			if !take(c) {
				return false, nil
			}
			c = newCells(r.fields)
		}
	}
	if err := result.Err(); err != nil {
		return false, err
	}
	return c.len() == 0 || take(c), nil
}

func (r *snapshot) parts(selections ...selection) iter.Seq2[source.Part, error] {
	return func(yield func(source.Part, error) bool) {
		defer r.end()
		for _, s := range selections {
			finished, err := r.each(s, func(c *cells) bool {
				return yield(func() (source.Batch, error) { return r.to.batch(c), nil }, nil)
			})
			if err != nil {
				yield(nil, r.explain(r.outer, err))
			}
			if !finished {
				return
			}
		}
	}
}
