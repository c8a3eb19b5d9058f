package table

import (
	"context"
	"iter"

	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/reader"
	"github.com/hudi-go/hudi/timeline"
)

// Snapshot is the rows of a table at one moment. Read it with [Scan], [Get], or its Maps and Arrow methods.
type Snapshot = reader.Snapshot

// Range chooses the commits of an incremental read.
type Range = reader.Range

// ReadOption adjusts a read. Package [reader] has a few more.
type ReadOption = reader.Option

// Columns reads only these top-level fields. Meta columns can be named too.
func Columns(names ...string) ReadOption { return reader.Columns(names...) }

// Where keeps only the rows that match.
func Where(condition filter.Expr) ReadOption { return reader.Where(condition) }

// WithKeys keeps only the rows with these record keys, as Hudi writes them: "42"
// for a key of one field, and "id:42,region:eu" for one of several.
func WithKeys(keys ...string) ReadOption { return reader.Keys(keys...) }

// WithMeta puts Hudi's five meta columns before the others.
func WithMeta() ReadOption { return reader.WithMeta() }

// ReadOptimized reads only the base files of a merge-on-read table, and so shows it as last compacted.
func ReadOptimized() ReadOption { return reader.ReadOptimized() }

// Snapshot returns the table with every commit that has completed, whoever made it.
func (t *Table) Snapshot(ctx context.Context) (*Snapshot, error) { return t.Incremental(ctx, Range{}) }

// AsOf returns the table as the commits requested up to an instant left it.
// [timeline.FormatTime] makes an instant of a time in UTC.
func (t *Table) AsOf(ctx context.Context, instant string) (*Snapshot, error) {
	if len(instant) < len("20240131") || instant == "earliest" {
		return nil, errs.New(errs.Invalid, "%q is not an instant such as 20240131150405000", instant)
	}
	return t.Incremental(ctx, Range{End: instant})
}

// Incremental returns the rows that a range of commits inserted or updated, each
// as it was at the end of the range. Deletes do not show.
func (t *Table) Incremental(ctx context.Context, r Range) (*Snapshot, error) {
	now, err := t.state.Refresh(ctx)
	if err != nil {
		return nil, err
	}
	return reader.New(ctx, now, r)
}

// Timeline returns the table's active instants, and the way to their metadata and to the history.
func (t *Table) Timeline(ctx context.Context) (*timeline.Timeline, error) {
	now, err := t.state.Refresh(ctx)
	if err != nil {
		return nil, err
	}
	return now.Timeline, nil
}

// Scan yields each row as a T, a struct or a pointer to one, in no particular
// order. It reads only the columns that T has. A null needs a field that can hold
// it: a pointer, slice, map or type like sql.NullString. After an error it yields nothing more.
func Scan[T any](ctx context.Context, s *Snapshot, opts ...ReadOption) iter.Seq2[T, error] {
	return reader.Scan[T](ctx, s, opts...)
}

// Get returns the row whose key fields have the given values, or [ErrNotFound].
// A time is cut to its field's unit, as it was when written.
// If several rows have the key, as they can in different partitions, it fails with ErrInvalid.
func Get[T any](ctx context.Context, s *Snapshot, key ...any) (T, error) {
	return reader.Get[T](ctx, s, key...)
}
