package reader

import (
	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/internal/view"
)

// FileSlice is one version of a file group: a base file and the logs written over
// it. It is a plain value, which can be sent as JSON to another process to read.
type FileSlice = view.Slice

// Option adjusts a read.
type Option func(*options)

type options struct {
	columns       []string
	where         []filter.Expr
	keys          []string
	byKey         bool
	meta          bool
	readOptimized bool
	slices        []FileSlice
	planned       bool
}

// Columns reads only these top-level fields, in this order. Meta columns can be named too.
func Columns(names ...string) Option { return func(o *options) { o.columns = names } }

// Where keeps only the rows that match. Several must all match.
func Where(condition filter.Expr) Option {
	return func(o *options) { o.where = append(o.where, condition) }
}

// Keys keeps only the rows with these record keys, as Hudi writes them: "42" for
// a key of one field, and "id:42,region:eu" for one of several.
func Keys(keys ...string) Option {
	return func(o *options) { o.keys, o.byKey = append(o.keys, keys...), true }
}

// WithMeta puts Hudi's five meta columns before the others.
func WithMeta() Option { return func(o *options) { o.meta = true } }

// ReadOptimized reads only the base files of a merge-on-read table, and so shows it as last compacted.
func ReadOptimized() Option { return func(o *options) { o.readOptimized = true } }

// Only reads just these slices, from [Snapshot.Plan].
func Only(slices ...FileSlice) Option { return func(o *options) { o.slices, o.planned = slices, true } }
