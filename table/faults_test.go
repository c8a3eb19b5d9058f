package table_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

var errInjected = errors.New("injected fault")

// fault is a way for one storage call to go wrong.
type fault string

const (
	refusedCall fault = "refused"    // it does nothing, and fails
	lostReply   fault = "lost reply" // it takes effect, and fails
	crash       fault = "crash"      // it and all later calls do nothing
	cancelled   fault = "cancelled"  // the caller gives up just before it
)

// injector fails the nth call.
type injector struct {
	fault
	cancel context.CancelFunc
	mu     sync.Mutex
	n      int
	failed testkit.Call
}

func (in *injector) around(call testkit.Call, run func() error) error {
	in.mu.Lock()
	// Only a change can have a lost reply, and a crash during a read is a crash before the next change.
	if call.Changes() || in.fault == refusedCall {
		in.n--
		if in.n == -1 {
			in.failed = call
		}
	}
	isNth, isPast := in.failed == call && in.n == -1, in.n < 0
	if isNth {
		in.n--
	}
	in.mu.Unlock()
	switch {
	case isNth && in.fault == cancelled:
		in.cancel()
	case isNth && in.fault == lostReply:
		return errors.Join(errInjected, run())
	case isNth, isPast && in.fault == crash:
		return errInjected
	}
	return run()
}

// faultBase is a merge-on-read table with a savepoint, logs, small files and history to clean.
func faultBase(t *testing.T, version int, clock *clock) (loc storage.Location, savepoint string) {
	loc = inMemory()
	tbl := create(t, loc, table.Config{
		Schema: table.SchemaOf[order](), Type: table.MergeOnRead, Version: version, Compaction: table.Compaction{Mode: table.Manual, Commits: 1},
		Clustering: table.Clustering{Mode: table.Manual}, Retention: table.Retention{Mode: table.Manual, Commits: 1, ActiveCommits: 2},
	}, table.WithClock(clock.now))
	upsert(t, tbl, orders(0, 2, "a", 1)...)
	upsert(t, tbl, orders(0, 4, "b", 2)...)
	must(tbl.OverwritePartitions(t.Context(), table.Structs(orders(1, 2, "b", 2))))
	savepoint = must(tbl.BulkInsert(t.Context(), table.Structs(orders(4, 5, "c", 3)))).Time
	must(tbl.Savepoint(t.Context(), savepoint, ""))
	upsert(t, tbl, orders(0, 2, "d", 4)...)
	must(tbl.BulkInsert(t.Context(), table.Structs(orders(6, 7, "e", 5))))
	return loc, savepoint
}

func TestEveryStorageCallCanFail(t *testing.T) {
	type operation func(ctx context.Context, tbl *table.Table, savepoint string) error
	for name, run := range map[string]operation{
		"upsert": func(ctx context.Context, tbl *table.Table, _ string) error {
			return failure(tbl.Upsert(ctx, table.Structs([]order{{1, "new", 9, "day-1"}, {8, "new", 9, "day-0"}, {9, "new", 9, "day-9"}})))
		},
		"delete": func(ctx context.Context, tbl *table.Table, _ string) error {
			return failure(tbl.Delete(ctx, table.Structs(orders(0, 2, "", 0))))
		},
		"overwrite": func(ctx context.Context, tbl *table.Table, _ string) error {
			return failure(tbl.OverwriteTable(ctx, table.Structs(orders(0, 1, "only", 1))))
		},
		"compact": func(ctx context.Context, tbl *table.Table, _ string) error { return failure(tbl.Compact(ctx)) },
		"cluster": func(ctx context.Context, tbl *table.Table, _ string) error { return failure(tbl.Cluster(ctx)) },
		"clean":   func(ctx context.Context, tbl *table.Table, _ string) error { return failure(tbl.Clean(ctx)) },
		"archive": func(ctx context.Context, tbl *table.Table, _ string) error { return failure(tbl.Archive(ctx)) },
		"savepoint": func(ctx context.Context, tbl *table.Table, _ string) error {
			return failure(tbl.Savepoint(ctx, "", ""))
		},
		"restore": func(ctx context.Context, tbl *table.Table, savepoint string) error {
			return failure(tbl.Restore(ctx, savepoint))
		},
	} {
		for _, version := range []int{6, 8} {
			t.Run(fmt.Sprint(name, " ", version), func(t *testing.T) {
				t.Parallel()
				base, savepoint := faultBase(t, version, newClock())
				for _, kind := range []fault{refusedCall, lostReply, crash, cancelled} {
					failEachCall(t, base, kind, func(ctx context.Context, tbl *table.Table) error { return run(ctx, tbl, savepoint) })
				}
			})
		}
	}
}

func failEachCall(t *testing.T, base storage.Location, kind fault, run func(context.Context, *table.Table) error) {
	open := func(loc storage.Location, clock *clock) *table.Table {
		return must(table.Open(t.Context(), loc, table.WithClock(clock.now)))
	}
	undisturbed := open(testkit.Copy(t.Context(), inMemory(), base), newClock())
	before := linesOf(scanAll[order](t, undisturbed))
	check(t, run(t.Context(), undisturbed))
	after := linesOf(scanAll[order](t, undisturbed))

	for n := 0; ; n++ {
		ctx, cancel := context.WithCancel(t.Context())
		loc, clock, in := testkit.Copy(ctx, inMemory(), base), newClock(), &injector{fault: kind, cancel: cancel, n: 1 << 30}
		victim := open(testkit.Intercept(loc, in.around), clock)
		in.n = n
		err := run(ctx, victim)
		if cancel(); in.failed == (testkit.Call{}) {
			if n < 5 {
				t.Fatalf("only %d calls were made", n)
			}
			return
		}
		what := fmt.Sprintf("%s at %v (%v)", kind, in.failed, err)
		seen := linesOf(scanAll[order](t, open(loc, clock)))

		clock.advance(time.Hour)
		next := open(loc, clock)
		if _, err := next.Upsert(t.Context(), table.Maps(nil)); err != nil {
			t.Fatalf("%s: the next writer: %v", what, err)
		}
		settled := linesOf(scanAll[order](t, next))
		// A restore goes back commit by commit, and once it is planned the next writer finishes it.
		restoring := len(instants(t, next, timeline.Restore)) > 0
		switch {
		case err == nil && (!slices.Equal(seen, after) || !slices.Equal(settled, after)):
			t.Fatalf("%s: it was acknowledged, but the rows are %v", what, settled)
		case restoring && slices.Equal(settled, after):
		case err != nil && !errors.Is(err, table.ErrOutcomeUnknown) && (!slices.Equal(seen, before) || !slices.Equal(settled, before)):
			t.Fatalf("%s: it failed, but the rows are %v", what, settled)
		case !slices.Equal(seen, before) && !slices.Equal(seen, settled), !slices.Equal(settled, before) && !slices.Equal(settled, after):
			t.Fatalf("%s: the rows were %v, then %v", what, seen, settled)
		}
		checkRecovers(t, what, next, loc, settled)
	}
}

// checkRecovers runs every service, after which only live files may remain: any other would count once archival had passed it.
func checkRecovers(t *testing.T, what string, tbl *table.Table, loc storage.Location, want []string) {
	ctx := t.Context()
	for _, savepoint := range instants(t, tbl, timeline.Savepoint) {
		must(tbl.DeleteSavepoint(ctx, savepoint.Time))
	}
	if err := errors.Join(failure(tbl.Purge(ctx)), failure(tbl.Upsert(ctx, table.Maps(nil))), failure(tbl.Archive(ctx))); err != nil {
		t.Fatalf("%s: %v", what, err)
	}
	fresh := must(table.Open(ctx, loc))
	pending := must(fresh.Timeline(ctx)).Select(func(i timeline.Instant) bool { return !i.IsCompleted() })
	litter := slices.DeleteFunc(testkit.Files(ctx, loc), func(e storage.Entry) bool {
		return !strings.Contains(e.Key, "/.temp/") && !strings.Contains(e.Key, "heartbeat")
	})
	if got := linesOf(scanAll[order](t, fresh)); !slices.Equal(got, want) || len(pending)+len(litter) > 0 || len(dataFiles(t, loc)) != len(plan(t, fresh)) {
		t.Fatalf("%s: the rows are %v, with %v pending and the files %v %v", what, got, pending, dataFiles(t, loc), litter)
	}
}
