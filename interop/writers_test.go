//go:build interop

package interop_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/interop/spark"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

// sharedLock is what docs/guarantees.md tells a Spark job on a local folder or HDFS to set.
var sharedLock = morOptions{
	"hoodie.write.concurrency.mode":       "optimistic_concurrency_control",
	"hoodie.write.lock.provider":          "org.apache.hudi.client.transaction.lock.FileSystemBasedLockProvider",
	"hoodie.write.lock.filesystem.expire": "5",
	"hoodie.cleaner.policy.failed.writes": "LAZY",
}

// quickRetries only shortens Spark's waits for the lock.
var quickRetries = morOptions{
	"hoodie.write.lock.wait_time_ms_between_retry": "20", "hoodie.write.lock.client.wait_time_ms_between_retry": "20",
	"hoodie.write.lock.num_retries": "1000", "hoodie.write.lock.client.num_retries": "1000",
}

func revision(id, rev int, part string) spark.Row {
	return spark.Row{"id": id, "rev": rev, "note": fmt.Sprint("revision ", rev), "part": part}
}

func TestWeAndSparkWriteAtTheSameTime(t *testing.T) {
	morEachRelease(t, 6, func(t *testing.T, release morRelease) {
		kind := table.MergeOnRead
		if release.version == 8 {
			kind = table.CopyOnWrite
		}
		m := morCreate(t, release, table.Config{Schema: table.SchemaOf[svcRow](), Type: kind})
		m.options = morWith(m.options, sharedLock, quickRetries)
		// Each side has a partition of its own, and a row in a file that both write to.
		model := map[int]spark.Row{1: revision(1, 0, "ours"), 2: revision(2, 0, "both"), 3: revision(3, 0, "sparks"), 4: revision(4, 0, "both")}
		m.upsert(slices.Collect(maps.Values(model))...)

		var mu sync.Mutex
		contending, checkpoint := false, table.Checkpoint{Name: "source"}
		ctx, stop := context.WithCancel(t.Context())
		var writing sync.WaitGroup
		defer writing.Wait()
		defer stop()
		writing.Go(func() {
			for rev := 1; ctx.Err() == nil; rev++ {
				mu.Lock()
				row := revision(1, rev, "ours")
				if contending {
					row = revision(2, rev, "both")
				}
				next := checkpoint.Next(fmt.Sprint(rev))
				if _, err := m.ours().Upsert(t.Context(), table.Maps([]spark.Row{row}), table.WithCheckpoint(next)); err != nil {
					t.Error(err)
				}
				model[row["id"].(int)], checkpoint = row, next
				mu.Unlock()
				time.Sleep(150 * time.Millisecond)
			}
		})
		outcomes := ""
		for rev, contends := range []bool{false, true, false} {
			mu.Lock()
			contending = contends
			mu.Unlock()
			rows := []spark.Row{revision(3, rev+1, "sparks"), revision(4, rev+1, "both")}
			err := m.spark().Write(m.path, m.schema.Avro("shared"), rows, m.options)
			if err != nil && strings.Contains(err.Error(), "overlapping writes") {
				outcomes += "lost "
				continue
			}
			m.sparkMust(err)
			mu.Lock()
			model[3], model[4], outcomes = rows[0], rows[1], outcomes+"won "
			mu.Unlock()
		}
		stop()
		if writing.Wait(); outcomes != "won lost won " || checkpoint.Sequence < 6 {
			t.Errorf("Spark %s beside %d commits of ours", outcomes, checkpoint.Sequence)
		}
		m.expect(slices.Collect(maps.Values(model))...)
		if got := testkit.Must(m.ours().Checkpoint(t.Context(), "source")); got != checkpoint {
			t.Errorf("the checkpoint is %v, want %v", got, checkpoint)
		}
	})
}

func TestSparkUnderTheSharedLockRollsBackOnlyOurDeadWrite(t *testing.T) {
	morEachRelease(t, 6, func(t *testing.T, release morRelease) {
		s := svcCreate(t, release, table.Config{})
		s.options = morWith(s.options, sharedLock, quickRetries)
		s.write(s.us, "upsert", s.newRows(2))
		pending := func() []timeline.Instant {
			return s.timeline().Select(func(i timeline.Instant) bool { return !i.IsCompleted() })
		}
		s.us.die(s.row(0), s.row(1))
		dead := pending()
		if s.them.clean(); len(dead) != 1 || !slices.Equal(pending(), dead) {
			t.Fatalf("while the heartbeat of %v was fresh, Spark left %v", dead, pending())
		}
		longAgo := time.Now().Add(-10 * time.Minute)
		s.must(os.Chtimes(filepath.Join(s.path, ".hoodie/.heartbeat", dead[0].Time), longAgo, longAgo))
		if s.them.clean(); len(pending()) > 0 {
			t.Fatalf("Spark left %v", pending())
		}
		s.change(s.us)
		s.check("after the rollback")
	})
}

func TestACheckpointOutlivesSparksCommitsAndArchival(t *testing.T) {
	morEachRelease(t, 6, func(t *testing.T, release morRelease) {
		s := svcCreate(t, release, table.Config{Type: table.CopyOnWrite})
		want := table.Checkpoint{Name: "source"}.Next("offset 7")
		ours := testkit.Must(s.ours().Upsert(t.Context(), table.Maps(s.newRows(1)), table.WithCheckpoint(want)))
		for i := 0; i < 12 && !s.timeline().IsArchived(ours.Time); i++ {
			s.sparkUpsert(s.row(0))
			s.them.archive()
		}
		fresh := testkit.Must(table.Open(t.Context(), storage.Dir(s.path)))
		if got := testkit.Must(fresh.Checkpoint(t.Context(), "source")); got != want || !s.timeline().IsArchived(ours.Time) {
			t.Fatalf("the checkpoint is %v, with the timeline %v", got, s.timeline().Instants())
		}
		if _, err := fresh.Upsert(t.Context(), table.Maps(nil), table.WithCheckpoint(want)); !errors.Is(err, table.ErrStale) {
			t.Errorf("a replay gave %v", err)
		}
	})
}

func TestNonBlockingWritersShareBucketsWithSpark(t *testing.T) {
	morEachRelease(t, 8, func(t *testing.T, release morRelease) {
		m := morCreate(t, release, table.Config{Schema: table.SchemaOf[svcRow](), Index: table.Index{Buckets: 1}, NonBlocking: true})
		m.options = morWith(m.options, sharedLock, morOptions{"hoodie.write.concurrency.mode": "NON_BLOCKING_CONCURRENCY_CONTROL"})
		m.upsert(revision(1, 1, "p"), revision(2, 1, "p"))

		// Spark commits to an old bucket and a new one while our write to both is under way.
		var once sync.Once
		overtaken := testkit.Intercept(storage.Dir(m.path), func(call testkit.Call, run func() error) error {
			if call.Op == "close" {
				once.Do(func() {
					if err := m.spark().Write(m.path, m.schema.Avro("shared"), []spark.Row{revision(1, 2, "p"), revision(2, 5, "p"), revision(3, 5, "q")}, m.options); err != nil {
						t.Error(err)
					}
				})
			}
			return run()
		})
		slow := testkit.Must(table.Open(t.Context(), overtaken))
		commit := testkit.Must(slow.Upsert(t.Context(), table.Maps([]spark.Row{revision(1, 3, "p"), revision(2, 3, "p"), revision(3, 3, "q"), revision(4, 3, "q")})))
		if last := m.lastCommit(); last.Time <= commit.Time {
			t.Errorf("our write started again after Spark's: %v", m.timeline().Instants())
		}
		want := []spark.Row{revision(1, 3, "p"), revision(2, 5, "p"), revision(3, 5, "q"), revision(4, 3, "q")}
		m.expectEverywhere(want...)
		m.done(m.ours().Compact(t.Context()))
		m.expectEverywhere(want...)
	})
}
