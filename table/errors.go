package table

import "github.com/hudi-go/hudi/internal/errs"

// Errors match these with errors.Is. Their text names the file, row or field at fault.
var (
	// ErrNotFound: there is no such table, key, partition or instant.
	ErrNotFound = errs.NotFound
	// ErrExists: the table or savepoint exists already.
	ErrExists = errs.Exists
	// ErrInvalid: a row, setting or argument is at fault. Nothing was committed.
	ErrInvalid = errs.Invalid
	// ErrSchemaMismatch: the input, or the type being read into, does not fit the table's fields.
	ErrSchemaMismatch = errs.SchemaMismatch
	// ErrConflict: another writer came first. Nothing was committed. Writes have already tried again.
	ErrConflict = errs.Conflict
	// ErrStale: the checkpoint does not follow the table's, so the batch is a replay or another instance has taken over. Nothing was committed.
	ErrStale = errs.Stale
	// ErrOutcomeUnknown: storage failed while the commit was being published, so
	// it may or may not have been. The next write settles it, wholly one way or the other.
	ErrOutcomeUnknown = errs.OutcomeUnknown
	// ErrHistoryCleaned: the files of that version of the table are past its retention.
	ErrHistoryCleaned = errs.HistoryCleaned
	// ErrCorrupt: a file of the table is damaged or missing.
	ErrCorrupt = errs.Corrupt
	// ErrUnsupported: the table uses a feature that this library cannot handle rightly.
	ErrUnsupported = errs.Unsupported
)

// RowError names the input row and field that a write refused. Its Row counts
// from 0, and its Field is a dotted path. It matches [ErrInvalid].
type RowError = errs.RowError
