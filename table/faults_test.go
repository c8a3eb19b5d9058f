package table_test

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
	"github.com/hudi-go/hudi/verify"
)

var indexedFaults = flag.String("faults.indexed", "^upsert$", "the operations that are also made to fail beside a metadata table, as a pattern")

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

// faultBase is the files of a table with a savepoint, small files, history to clean and, if it is merge-on-read, logs.
func faultBase(t *testing.T, version int, kind config.TableType, indexed bool) (files map[string][]byte, savepoint string) {
	loc := inMemory()
	c := table.Config{
		Schema: table.SchemaOf[order](), Type: kind, Version: version, Compaction: table.Compaction{Mode: table.Manual, Commits: 1},
		Clustering: table.Clustering{Mode: table.Manual}, Retention: table.Retention{Mode: table.Manual, Commits: 1, ActiveCommits: 2},
	}
	if indexed {
		c.Metadata, c.Index.Type = table.Metadata{Stats: true, CompactEvery: 4}, table.RecordIndex
	}
	tbl := create(t, loc, c, table.WithClock(newClock().now))
	upsert(t, tbl, orders(0, 2, "a", 1)...)
	upsert(t, tbl, orders(0, 4, "b", 2)...)
	must(tbl.OverwritePartitions(t.Context(), table.Structs(orders(1, 2, "b", 2))))
	savepoint = must(tbl.BulkInsert(t.Context(), table.Structs(orders(4, 5, "c", 3)))).Time
	must(tbl.Savepoint(t.Context(), savepoint, ""))
	upsert(t, tbl, orders(0, 2, "d", 4)...)
	must(tbl.BulkInsert(t.Context(), table.Structs(orders(6, 7, "e", 5))))
	return testkit.Contents(t.Context(), loc), savepoint
}

type operation func(ctx context.Context, tbl *table.Table) error

func operations(savepoint string) map[string]operation {
	type wider struct {
		order
		Note *string
	}
	changes, fresh := table.Structs([]order{{1, "new", 9, "day-1"}, {8, "new", 9, "day-0"}, {9, "new", 9, "day-9"}}), table.Structs(orders(8, 10, "new", 9))
	return map[string]operation{
		"upsert":      func(ctx context.Context, tbl *table.Table) error { return failure(tbl.Upsert(ctx, changes)) },
		"insert":      func(ctx context.Context, tbl *table.Table) error { return failure(tbl.Insert(ctx, fresh)) },
		"bulk insert": func(ctx context.Context, tbl *table.Table) error { return failure(tbl.BulkInsert(ctx, fresh)) },
		"checkpoint": func(ctx context.Context, tbl *table.Table) error {
			return failure(tbl.Upsert(ctx, fresh, table.WithCheckpoint(table.Checkpoint{Name: "source"}.Next("end"))))
		},
		"delete": func(ctx context.Context, tbl *table.Table) error {
			return failure(tbl.Delete(ctx, table.Structs(orders(0, 2, "", 0))))
		},
		"delete where": func(ctx context.Context, tbl *table.Table) error {
			return failure(tbl.DeleteWhere(ctx, filter.Lt("id", 2)))
		},
		"delete partition": func(ctx context.Context, tbl *table.Table) error {
			return failure(tbl.DeletePartitions(ctx, []string{"day-0"}))
		},
		"overwrite":            func(ctx context.Context, tbl *table.Table) error { return failure(tbl.OverwriteTable(ctx, fresh)) },
		"overwrite partitions": func(ctx context.Context, tbl *table.Table) error { return failure(tbl.OverwritePartitions(ctx, fresh)) },
		"evolve": func(ctx context.Context, tbl *table.Table) error {
			return failure(tbl.Evolve(ctx, table.SchemaOf[wider]()))
		},
		"convert": func(ctx context.Context, tbl *table.Table) error {
			return tbl.Configure(ctx, func(c *table.Config) {
				c.Type = map[config.TableType]config.TableType{table.CopyOnWrite: table.MergeOnRead, table.MergeOnRead: table.CopyOnWrite}[c.Type]
			})
		},
		"compact":   func(ctx context.Context, tbl *table.Table) error { return failure(tbl.Compact(ctx)) },
		"cluster":   func(ctx context.Context, tbl *table.Table) error { return failure(tbl.Cluster(ctx)) },
		"clean":     func(ctx context.Context, tbl *table.Table) error { return failure(tbl.Clean(ctx)) },
		"archive":   func(ctx context.Context, tbl *table.Table) error { return failure(tbl.Archive(ctx)) },
		"savepoint": func(ctx context.Context, tbl *table.Table) error { return failure(tbl.Savepoint(ctx, "", "")) },
		"restore":   func(ctx context.Context, tbl *table.Table) error { return failure(tbl.Restore(ctx, savepoint)) },
		"purge": func(ctx context.Context, tbl *table.Table) error {
			if _, err := tbl.DeleteSavepoint(ctx, savepoint); err != nil {
				return err
			}
			return failure(tbl.Purge(ctx))
		},
	}
}

// trial is an operation on a table, with what the table holds before and after it.
type trial struct {
	*testing.T
	files         map[string][]byte
	run           operation
	before, after []string
}

// eachTrial takes every operation on version 8 merge-on-read, and those that differ on the other kinds of table.
func eachTrial(t *testing.T, test func(trial)) {
	for _, base := range []struct {
		version int
		kind    config.TableType
		indexed bool
		only    string
	}{
		{8, table.MergeOnRead, false, "."},
		{6, table.MergeOnRead, false, "^(upsert|delete|overwrite|checkpoint|compact|cluster|clean|archive|savepoint|restore)$"},
		{9, table.CopyOnWrite, false, "^(upsert|insert|delete|convert|restore)$"},
		{8, table.MergeOnRead, true, *indexedFaults}, {6, table.MergeOnRead, true, *indexedFaults},
	} {
		files, savepoint := faultBase(t, base.version, base.kind, base.indexed)
		for name, run := range operations(savepoint) {
			if !regexp.MustCompile(base.only).MatchString(name) {
				continue
			}
			t.Run(fmt.Sprint(name, " ", base.version, " ", base.indexed), func(t *testing.T) {
				t.Parallel()
				tr := trial{T: t, files: files, run: run}
				undisturbed := tr.open(tr.inBucket(), newClock())
				tr.before = holdings(t, undisturbed)
				check(t, run(t.Context(), undisturbed))
				tr.after = holdings(t, undisturbed)
				test(tr)
			})
		}
	}
}

// holdings is a table's rows, with all their fields, and its checkpoint.
func holdings(t *testing.T, tbl *table.Table) []string {
	rows := linesOf(must(collect(must(tbl.Snapshot(t.Context())).Maps(t.Context()))))
	return append(rows, must(tbl.Checkpoint(t.Context(), "source")).Position)
}

func (tr trial) inBucket() storage.Location {
	loc := inMemory()
	for key, data := range tr.files {
		check(tr, loc.Put(tr.Context(), key, data, storage.PutOptions{}))
	}
	return loc
}

func (tr trial) open(loc storage.Location, clock *clock) *table.Table {
	return must(table.Open(tr.Context(), loc, table.WithClock(clock.now)))
}

func TestEveryStorageCallCanFail(t *testing.T) {
	eachTrial(t, func(tr trial) {
		for _, kind := range []fault{refusedCall, lostReply, crash, cancelled} {
			for n := 0; ; n++ {
				ctx, cancel := context.WithCancel(tr.Context())
				loc, in := tr.inBucket(), &injector{fault: kind, cancel: cancel, n: 1 << 30}
				victim := tr.open(testkit.Intercept(loc, in.around), newClock())
				in.n = n
				err := tr.run(ctx, victim)
				if cancel(); in.failed != (testkit.Call{}) {
					tr.judge(fmt.Sprintf("%s at %v", kind, in.failed), loc, err)
				} else if n < 4 {
					tr.Fatalf("only %d calls were made", n)
				} else {
					break
				}
			}
		}
	})
}

func TestEveryStorageCallCanBeTheLastBeforeAPowerLoss(t *testing.T) {
	eachTrial(t, func(tr trial) {
		var mu sync.Mutex
		disk, chance := testkit.NewDisk(tr, tr.files), rand.New(rand.NewPCG(1, 2))
		var wrecks []map[string][]byte
		check(tr, tr.run(tr.Context(), tr.open(testkit.Intercept(disk.Location(), func(call testkit.Call, run func() error) error {
			mu.Lock()
			defer mu.Unlock()
			if call.Changes() {
				wrecks = append(wrecks, disk.AfterPowerLoss(nil), disk.AfterPowerLoss(chance))
			}
			return run()
		}), newClock())))
		for n, wreck := range slices.CompactFunc(wrecks, func(a, b map[string][]byte) bool { return maps.EqualFunc(a, b, bytes.Equal) }) {
			tr.judge(fmt.Sprint("power loss ", n), testkit.NewDisk(tr, wreck).Location(), table.ErrOutcomeUnknown)
		}
		for _, chance := range []*rand.Rand{nil, chance, chance} {
			tr.judge("power loss at the end", testkit.NewDisk(tr, disk.AfterPowerLoss(chance)).Location(), nil)
		}
	})
}

func TestEveryStorageCallCanFindTheDiskFull(t *testing.T) {
	eachTrial(t, func(tr trial) {
		for free := 0; ; free += 30 + free/2 {
			disk := testkit.NewDisk(tr, tr.files)
			disk.SetFree(free)
			err := tr.run(tr.Context(), tr.open(disk.Location(), newClock()))
			if err != nil && !errors.Is(err, syscall.ENOSPC) || err == nil && free == 0 {
				tr.Fatalf("with %d bytes free: %v", free, err)
			}
			disk.SetFree(math.MaxInt)
			if tr.judge(fmt.Sprint(free, " bytes free"), disk.Location(), err); err == nil {
				return
			}
		}
	})
}

// judge checks that an operation that ended with err took effect wholly or not at all, and that the next writer recovers.
func (tr trial) judge(what string, loc storage.Location, err error) {
	what = fmt.Sprintf("%s (%v)", what, err)
	seen := holdings(tr.T, tr.open(loc, newClock()))
	next := tr.open(loc, &clock{at: time.Now().Add(time.Hour)}) // files are stamped by the real clock
	sound(tr, what, next, verify.Stuck, verify.Orphan)
	if _, err := next.Upsert(tr.Context(), table.Maps(nil)); err != nil {
		tr.Fatalf("%s: the next writer: %v", what, err)
	}
	settled, before, after := holdings(tr.T, next), tr.before, tr.after
	// A restore goes back commit by commit, and once it is planned the next writer finishes it.
	restoring := len(instants(tr, next, timeline.Restore)) > 0
	switch {
	case err == nil && (!slices.Equal(seen, after) || !slices.Equal(settled, after)):
		tr.Fatalf("%s: it was acknowledged, but the rows are %v", what, settled)
	case restoring && slices.Equal(settled, after):
	case err != nil && !errors.Is(err, table.ErrOutcomeUnknown) && (!slices.Equal(seen, before) || !slices.Equal(settled, before)):
		tr.Fatalf("%s: it failed, but the rows are %v", what, settled)
	case !slices.Equal(seen, before) && !slices.Equal(seen, settled), !slices.Equal(settled, before) && !slices.Equal(settled, after):
		tr.Fatalf("%s: the rows were %v, then %v", what, seen, settled)
	}
	checkRecovers(tr.T, what, next, loc, settled)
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
	if got := holdings(t, fresh); !slices.Equal(got, want) || len(pending)+len(litter) > 0 || len(dataFiles(t, loc)) != len(plan(t, fresh)) {
		t.Fatalf("%s: the rows are %v, with %v pending and the files %v %v", what, got, pending, dataFiles(t, loc), litter)
	}
	sound(t, what, fresh)
}

func TestEveryStorageCallOfCreateCanFail(t *testing.T) {
	for _, kind := range []fault{refusedCall, lostReply, crash} {
		for _, place := range []func() storage.Location{inMemory, func() storage.Location { return testkit.NewDisk(t, map[string][]byte{}).Location() }} {
			for n, failed := 0, true; failed; n++ {
				loc, in := place(), &injector{fault: kind, n: n}
				_, _ = table.Create(t.Context(), testkit.Intercept(loc, in.around), table.Config{Schema: table.SchemaOf[order](), Index: table.Index{Buckets: 2}})
				failed = in.failed != testkit.Call{}
				tbl := must(table.OpenOrCreate(t.Context(), loc, table.Config{Schema: table.SchemaOf[order](), Index: table.Index{Buckets: 3}}))
				upsert(t, tbl, orders(0, 9, "", 1)...)
				expect(t, tbl, orders(0, 9, "", 1)...)
				sound(t, fmt.Sprint(kind, " at ", in.failed), tbl)
			}
		}
	}
}
