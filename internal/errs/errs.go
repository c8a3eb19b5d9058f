// Package errs holds the error classes that every layer shares. Package table
// re-exports them.
package errs

import (
	"errors"
	"fmt"
)

// The classes that callers match with errors.Is.
var (
	NotFound       = errors.New("not found")
	Exists         = errors.New("already exists")
	Conflict       = errors.New("conflict with another writer")
	Corrupt        = errors.New("corrupt")
	Unsupported    = errors.New("unsupported")
	HistoryCleaned = errors.New("history has been cleaned")
	SchemaMismatch = errors.New("schema mismatch")
	OutcomeUnknown = errors.New("outcome unknown")
	Stale          = errors.New("stale checkpoint")
	Invalid        = errors.New("invalid")
)

// LockLost is the conflict of a writer that stalled until the table's lock was taken from it. Nothing else may be in its way.
var LockLost = New(Conflict, "the table's lock was taken over")

// New returns an error of the given class whose text is the message alone.
// The format may wrap a cause with %w.
func New(class error, format string, args ...any) error {
	return &classified{class: class, err: fmt.Errorf(format, args...)}
}

type classified struct{ class, err error }

func (e *classified) Error() string   { return e.err.Error() }
func (e *classified) Unwrap() []error { return []error{e.class, e.err} }

// CorruptFile reports that the named file cannot be parsed.
func CorruptFile(name string, cause error) error {
	return &corruptFile{New(Corrupt, "%s is corrupt: %w", name, cause), name}
}

type corruptFile struct {
	error
	name string
}

func (e *corruptFile) Unwrap() error { return e.error }

// CorruptName returns the name that was given to CorruptFile, or "" for any other error.
func CorruptName(err error) string {
	if e, ok := errors.AsType[*corruptFile](err); ok {
		return e.name
	}
	return ""
}

// RowError names the input row and field that a write refused.
type RowError struct {
	Row   int64  // position in the input, from 0; -1 if only Where names the row
	Where string // file and line, when the input has them
	Field string // dotted path; empty if the whole row is at fault
	Err   error
}

func (e *RowError) Error() string {
	where := e.Where
	if where == "" {
		where = fmt.Sprintf("row %d", e.Row)
	}
	if e.Field == "" {
		return fmt.Sprintf("%s: %v", where, e.Err)
	}
	return fmt.Sprintf("%s, field %q: %v", where, e.Field, e.Err)
}

// Unwrap makes every RowError match [Invalid] as well as its cause.
func (e *RowError) Unwrap() []error { return []error{Invalid, e.Err} }

// AtRow blames err on a row, keeping any field that err already names.
func AtRow(row int, err error) error {
	e := asRowError(err)
	e.Row = int64(row)
	return e
}

// InField blames err on a field, or on a field inside it if err already names one.
func InField(name string, err error) error {
	e := asRowError(err)
	if e.Field != "" {
		name += "." + e.Field
	}
	e.Field = name
	return e
}

// At blames err on a field of a row.
func At(row int, field string, err error) error { return AtRow(row, InField(field, err)) }

// WithoutRow returns a row's fault for a caller that names the row itself.
func WithoutRow(err error) error {
	e := asRowError(err)
	if e.Field == "" {
		return e.Err
	}
	return fmt.Errorf("field %q: %w", e.Field, e.Err)
}

func asRowError(err error) *RowError {
	if e, ok := errors.AsType[*RowError](err); ok {
		return e
	}
	return &RowError{Err: err}
}
