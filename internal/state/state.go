// Package state holds what an open table knows of itself: its settings,
// timeline, files and schema, brought up to date together.
package state

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hudi-go/hudi/internal/basefile"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/event"
	"github.com/hudi-go/hudi/internal/fieldid"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/metatable"
	"github.com/hudi-go/hudi/internal/props"
	"github.com/hudi-go/hudi/internal/spool"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/lock"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/timeline"
)

// Options are the choices of one process, which the table does not remember.
type Options struct {
	Now    func() time.Time
	Logger *slog.Logger
	Lock   lock.Provider
	// Memory is about the most bytes of rows that a write or service holds.
	Memory   int
	SpillDir string
	// WriterTimeout is how long after its last heartbeat a writer counts as dead.
	WriterTimeout time.Duration
	// ListStorage finds files in storage even if there is a metadata table.
	ListStorage bool
	Events      *event.Bus
}

// Table is an open table. It is safe for concurrent use.
type Table struct {
	Options
	Loc     storage.Location
	Footers basefile.Footers
	Meta    *metatable.Table
	// Writing is held by the one write at a time of this Table that may change existing files.
	Writing chan struct{}

	// Adopted is the description that a table of another engine was found to fit.
	Adopted atomic.Pointer[props.Table]

	// BuildFailed is set once a write has found that the metadata table cannot be built.
	BuildFailed atomic.Bool

	zoneChecked atomic.Bool
	refreshing  chan struct{}
	mu          sync.Mutex
	current     *State
}

// New returns a table that has not been read yet.
func New(loc storage.Location, o Options) *Table {
	if o.Now == nil {
		o.Now = time.Now
	}
	if o.Lock == nil {
		o.Lock = lock.Auto{Now: o.Now}
	}
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	o.Memory, o.WriterTimeout = cmp.Or(o.Memory, 192<<20), cmp.Or(o.WriterTimeout, 2*time.Minute)
	return &Table{Options: o, Loc: loc, Meta: &metatable.Table{Loc: loc}, Writing: make(chan struct{}, 1), refreshing: make(chan struct{}, 1)}
}

// Share returns one of n equal parts of the memory budget.
func (t *Table) Share(n int) spool.Limits {
	if t.Loc.Traits().InMemory && t.SpillDir == "" {
		return spool.Limits{Memory: math.MaxInt}
	}
	return spool.Limits{Memory: t.Memory / n, Dir: t.SpillDir}
}

// State is a table at one moment. It is immutable.
type State struct {
	*Table
	*Shape
	*view.View
	Index *metatable.Reader
}

// Last returns the state that the last refresh found.
func (t *Table) Last() *State {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.current
}

// Refresh returns a state that has every commit that completed before the call.
func (t *Table) Refresh(ctx context.Context) (*State, error) { return t.refresh(ctx, false) }

// RefreshLocked is Refresh for the holder of the table's lock.
func (t *Table) RefreshLocked(ctx context.Context) (*State, error) { return t.refresh(ctx, true) }

func (t *Table) refresh(ctx context.Context, locked bool) (s *State, err error) {
	select {
	case t.refreshing <- struct{}{}:
		defer func() { <-t.refreshing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	previous := cmp.Or(t.Last(), &State{Shape: &Shape{}})
	description, err := props.Load(ctx, t.Loc, previous.Props)
	if err != nil {
		return nil, err
	}
	// An instant can be archived or undone between listing it and reading it.
	for range 3 {
		if s, err = t.load(ctx, description, previous, locked); !errors.Is(err, errs.NotFound) {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.current = s
	return s, nil
}

func (t *Table) load(ctx context.Context, description *props.Table, previous *State, locked bool) (*State, error) {
	var before *timeline.Timeline
	if previous.View != nil {
		before = previous.Timeline
	}
	now, err := timeline.Load(ctx, t.Loc, description.Layout, before, locked)
	if err != nil {
		return nil, err
	}
	if now == before && description == previous.Props {
		return previous, nil
	}
	s := &State{Table: t, Shape: previous.Shape, Index: &metatable.Reader{Table: t.Meta, Props: description, Data: now, Logger: t.Logger}}
	var lister view.Lister = view.StorageLister{Loc: t.Loc, Partitioned: len(description.Partition) > 0}
	if !t.ListStorage {
		lister = &metatable.Lister{Reader: s.Index, Storage: lister}
	}
	listed := previous.View
	if listed != nil && previous.Props.HasIndex(props.Files) &&
		(!description.HasIndex(props.Files) || description.Settings.Rebuilds != previous.Props.Settings.Rebuilds) {
		listed = nil // it may have been dropped for being wrong
	}
	if s.View, err = view.New(ctx, now, lister, listed); err != nil {
		return nil, err
	}
	s.Shape, err = s.shapeAt(ctx, description, view.Horizon{})
	return s, err
}

// ShapeAt returns the table's shape with the schema that it had at a horizon, where that is still known.
func (s *State) ShapeAt(ctx context.Context, h view.Horizon) (*Shape, error) {
	return s.shapeAt(ctx, s.Props, h)
}

func (s *State) shapeAt(ctx context.Context, description *props.Table, h view.Horizon) (*Shape, error) {
	extra, file, err := s.newestWithSchema(ctx, h)
	if err != nil {
		return nil, err
	}
	if extra == nil && h != (view.Horizon{}) {
		return s.Shape, nil
	}
	text, withIDs := cmp.Or(extra[timeline.SchemaKey], description.CreateSchema()), extra[fieldid.LatestKey]
	if description == s.Props && text == s.recorded && withIDs == s.recordedIDs {
		return s.Shape, nil
	}
	var fields *schema.Schema
	if text != "" {
		if fields, err = schema.ParseAvro(text); err != nil && !json.Valid([]byte(text)) {
			return nil, errs.CorruptFile(cmp.Or(file, props.PropertiesKey), errors.New("its schema is not JSON"))
		} else if err != nil {
			return nil, errs.New(errs.Unsupported, "the table's schema, in %s: %w", cmp.Or(file, props.PropertiesKey), err)
		}
		fields = meta.Without(fields)
	}
	ids, err := fieldid.Load(ctx, s.Loc, withIDs, s.Timeline.IsCommitted)
	if err != nil {
		return nil, err
	}
	shape, err := newShape(description, fields, ids)
	if err != nil {
		return nil, err
	}
	shape.recorded, shape.recordedIDs = text, withIDs
	return shape, nil
}

// newestWithSchema returns the extra metadata and the file of the last commit that could have
// changed the schema. A service's counts only if there is no other.
func (s *State) newestWithSchema(ctx context.Context, h view.Horizon) (fallback map[string]string, file string, _ error) {
	commits := s.Timeline.Commits()
	slices.SortStableFunc(commits, func(a, b timeline.Instant) int { return cmp.Compare(a.Completed, b.Completed) })
	for _, commit := range slices.Backward(commits) {
		if shown, err := s.Shows(ctx, h, commit.Time); err != nil {
			return nil, "", err
		} else if !shown {
			continue
		}
		metadata, err := s.Timeline.Metadata(ctx, commit)
		switch {
		case err != nil:
			return nil, "", err
		case len(metadata.Extra[timeline.SchemaKey]) <= len(`"null"`):
		case !metadata.Operation.IsService():
			return metadata.Extra, s.Timeline.Key(commit), nil
		case fallback == nil:
			fallback, file = metadata.Extra, s.Timeline.Key(commit)
		}
	}
	return fallback, file, nil
}

// Checkpoints returns the table's checkpoints by name, in a map that is the caller's.
func (s *State) Checkpoints(ctx context.Context) (map[string]timeline.Checkpoint, error) {
	sources := map[string]timeline.Checkpoint{}
	found, err := s.Timeline.Checkpoints(ctx)
	maps.Copy(sources, found.Sources)
	return sources, err
}

// Retained returns the slices that a query reads, or fails if any has been cleaned.
func (s *State) Retained(ctx context.Context, q view.Query) ([]view.Slice, error) {
	return s.View.Retained(ctx, q, func(ctx context.Context) (*view.View, error) {
		now, err := s.Refresh(ctx)
		if err != nil {
			return nil, err
		}
		return now.View, nil
	})
}

// Excuse is [view.View.Excuse]. It may be called under the lock.
func (s *State) Excuse(ctx context.Context, id view.GroupID, log string, cause error) error {
	return s.View.Excuse(ctx, id, log, cause, func() (*timeline.Timeline, error) {
		return timeline.Load(ctx, s.Loc, s.Timeline.Layout(), s.Timeline, false)
	})
}
