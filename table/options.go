package table

import (
	"log/slog"
	"time"

	"github.com/hudi-go/hudi/internal/state"
	"github.com/hudi-go/hudi/lock"
)

// Option is a choice of this process, which the table does not remember.
type Option func(*state.Options)

// WithLogger reports retries, rollbacks, services and their failures. Without one the library is silent.
func WithLogger(logger *slog.Logger) Option { return func(o *state.Options) { o.Logger = logger } }

// WithClock replaces time.Now. Instants keep increasing even if it stands still.
func WithClock(now func() time.Time) Option { return func(o *state.Options) { o.Now = now } }

// WithMemory sets about how many bytes of rows a write or service holds before it
// spills to disk. The default is 192 MiB; Go's collector lets a process grow to about 2.5 times that.
func WithMemory(bytes int) Option { return func(o *state.Options) { o.Memory = bytes } }

// WithSpillDir sets the folder to spill to. The default is the system's temporary
// folder, except that a table on a memblob bucket does not spill.
func WithSpillDir(dir string) Option { return func(o *state.Options) { o.SpillDir = dir } }

// WithLock replaces the default, [lock.Auto], whose fields set the leases. Every writer of the table must lock in the same way.
func WithLock(provider lock.Provider) Option { return func(o *state.Options) { o.Lock = provider } }

// WithStorageListing finds the table's files by listing its folders, even if it has a metadata table. Writes still keep that current.
func WithStorageListing() Option { return func(o *state.Options) { o.ListStorage = true } }

// WithWriterTimeout sets how long after its last heartbeat a writer counts as dead,
// and is rolled back. The default is Hudi's, 2 minutes.
func WithWriterTimeout(timeout time.Duration) Option {
	return func(o *state.Options) { o.WriterTimeout = timeout }
}
