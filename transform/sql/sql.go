// Package sql transforms rows with a query in Spark's dialect, in which <SRC> names the input.
// DuckDB runs it, so a build without cgo has only an error to give. docs/sql.md describes the dialect.
package sql

import "github.com/hudi-go/hudi/transform"

// Options limit the engine.
type Options struct {
	// Memory is about the most bytes that the engine may hold. 0 means 512 MiB.
	Memory int
	// SpillDir is where a query that needs a whole round keeps what does not fit. Empty means the system's temporary folder.
	SpillDir string
}

// New returns a transformer that runs one or more statements, of which the last gives the result.
// Without cgo, its error matches table.ErrUnsupported.
func New(query string, options Options) (transform.Transformer, error) {
	return newTransformer(query, options)
}
