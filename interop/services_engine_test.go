//go:build interop

package interop_test

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hudi-go/hudi/interop/spark"
	"github.com/hudi-go/hudi/lock"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

// svcEngine is one of the two sides that share a table.
type svcEngine interface {
	fmt.Stringer
	// write takes the name that Spark has for the operation.
	write(operation string, rows ...spark.Row)
	// die upserts rows up to, but not including, the commit.
	die(rows ...spark.Row)
	deletePartition(path string)
	scheduleCompaction() (instant string)
	executeCompaction(instant string)
	cluster()
	clean()
	archive()
	savepoint(instant string)
	restore(instant string)
	deleteSavepoint(instant string)
}

// The history that both sides are told to keep, in commits.
const svcRetained, svcActive = 2, 4

type svcGo struct{ m *morTable }

func (svcGo) String() string { return "Go" }

func (e svcGo) write(operation string, rows ...spark.Row) {
	e.m.Helper()
	write := map[string]func(*table.Table, context.Context, table.Rows, ...table.WriteOption) (*table.Commit, error){
		"upsert": (*table.Table).Upsert, "bulk_insert": (*table.Table).BulkInsert, "delete": (*table.Table).Delete,
		"insert_overwrite": (*table.Table).OverwritePartitions, "insert_overwrite_table": (*table.Table).OverwriteTable,
	}[operation]
	e.m.done(write(e.m.ours(), e.m.Context(), table.Maps(rows)))
}

// die puts the table's folder back as it was just before the commit was published.
func (e svcGo) die(rows ...spark.Row) {
	m := e.m
	m.Helper()
	frozen := filepath.Join(m.TempDir(), "frozen")
	doomed, err := table.Open(m.Context(), storage.Dir(m.path), table.WithLock(svcFreezer{from: m.path, to: frozen}))
	m.must(err)
	m.done(doomed.Upsert(m.Context(), table.Maps(rows)))
	m.must(doomed.Close(m.Context()))
	m.must(os.RemoveAll(m.path))
	m.must(os.Rename(frozen, m.path))
	// Its heartbeat expires now, since archival would wait for that.
	heartbeats, err := filepath.Glob(filepath.Join(m.path, ".hoodie", ".heartbeat", "*"))
	m.must(err)
	for _, heartbeat := range heartbeats {
		m.must(os.WriteFile(heartbeat, []byte("0"), 0o600))
	}
}

// svcFreezer is a lock that copies the table's folder before it publishes a completed instant.
type svcFreezer struct {
	lock.Lease
	from, to string
}

func (f svcFreezer) Acquire(ctx context.Context, loc storage.Location) (_ lock.Lease, err error) {
	f.Lease, err = lock.Kernel{}.Acquire(ctx, loc)
	return f, err
}

func (f svcFreezer) Publish(ctx context.Context, key string, data []byte) error {
	if strings.HasSuffix(key, "commit") && !strings.HasPrefix(key, ".hoodie/metadata/") {
		// Links keep modification times, which are the completion times of version 6.
		err := filepath.WalkDir(f.from, func(path string, entry fs.DirEntry, err error) error {
			target := f.to + strings.TrimPrefix(path, f.from)
			switch {
			case err != nil:
				return err
			case entry.IsDir():
				return os.Mkdir(target, 0o750)
			}
			return os.Link(path, target)
		})
		if err != nil {
			return err
		}
	}
	return f.Lease.Publish(ctx, key, data)
}

func (e svcGo) deletePartition(path string) {
	e.m.done(e.m.ours().DeletePartitions(e.m.Context(), []string{path}))
}

func (e svcGo) scheduleCompaction() string {
	result, err := e.m.ours().ScheduleCompaction(e.m.Context())
	if err != nil || len(result.Instants) != 1 {
		e.m.Fatalf("scheduled %v, %v", result.Instants, err)
	}
	return result.Instants[0].Time
}

func (e svcGo) executeCompaction(instant string) {
	e.m.done(e.m.ours().ExecuteCompaction(e.m.Context(), instant))
}

func (e svcGo) cluster()                 { e.m.done(e.m.ours().Cluster(e.m.Context())) }
func (e svcGo) clean()                   { e.m.done(e.m.ours().Clean(e.m.Context())) }
func (e svcGo) archive()                 { e.m.done(e.m.ours().Archive(e.m.Context())) }
func (e svcGo) savepoint(instant string) { e.m.done(e.m.ours().Savepoint(e.m.Context(), instant, "")) }
func (e svcGo) restore(instant string)   { e.m.done(e.m.ours().Restore(e.m.Context(), instant)) }

func (e svcGo) deleteSavepoint(instant string) {
	e.m.done(e.m.ours().DeleteSavepoint(e.m.Context(), instant))
}

type svcSpark struct{ m *morTable }

func (svcSpark) String() string { return "Spark" }

func (e svcSpark) write(operation string, rows ...spark.Row) {
	e.m.Helper()
	e.m.sparkWrite(morOperation(operation), rows...)
}

// die uses a validator, which fails after the files are written and leaves them behind.
func (e svcSpark) die(rows ...spark.Row) {
	m := e.m
	m.Helper()
	options := morWith(m.options, morOperation("upsert"), morOptions{
		"hoodie.precommit.validators":                          "org.apache.hudi.client.validator.SqlQuerySingleResultPreCommitValidator",
		"hoodie.precommit.validators.single.value.sql.queries": "select 1#2",
	})
	if err := m.spark().Write(m.path, m.schema.Avro("shared"), rows, options); err == nil {
		m.Fatal("the validator let the write through")
	}
	// A lone Spark job keeps no heartbeat, so only its instant's age shows that it is dead.
	active, longAgo := m.timeline(), time.Now().Add(-time.Hour)
	for _, instant := range active.Select(func(i timeline.Instant) bool { return i.State == timeline.Inflight }) {
		m.must(os.Chtimes(filepath.Join(m.path, active.Key(instant)), longAgo, longAgo))
	}
}

func (e svcSpark) deletePartition(path string) {
	e.m.sparkWrite(morWith(morOperation("delete_partition"), morOptions{morWrite + "partitions.to.delete": path}))
}

func (e svcSpark) scheduleCompaction() string {
	return e.m.sparkClient(`result = client.scheduleCompaction(nothing).get()`, morOptions{"hoodie.compact.inline.max.delta.commits": "1"})
}

func (e svcSpark) executeCompaction(instant string) {
	commit := `client.commitCompaction(instant, written.getCommitMetadata().get(), nothing)`
	if e.m.release.version >= 9 {
		commit = `client.commitCompaction(instant, written, nothing)`
	}
	e.m.sparkClient(fmt.Sprintf("instant = %q; written = client.compact(instant); %s", instant, commit), nil)
}

func (e svcSpark) scheduleClustering() string {
	return e.m.sparkClient(`result = client.scheduleClustering(nothing).get()`, nil)
}

func (e svcSpark) cluster() {
	e.m.sparkClient(`client.cluster(client.scheduleClustering(nothing).get(), True)`, nil)
}

var svcSparkRetention = morOptions{
	"hoodie.cleaner.commits.retained":         strconv.Itoa(svcRetained),
	"hoodie.keep.min.commits":                 strconv.Itoa(svcActive),
	"hoodie.keep.max.commits":                 strconv.Itoa(svcActive + 1),
	"hoodie.compact.inline.max.delta.commits": "1", // the archiver keeps as many as this counts
}

func (e svcSpark) clean()                         { e.m.sparkClient(`client.clean()`, svcSparkRetention) }
func (e svcSpark) archive()                       { e.m.sparkClient(`client.archive()`, svcSparkRetention) }
func (e svcSpark) savepoint(instant string)       { e.call(`savepoint(%q, "test", "")`, instant) }
func (e svcSpark) restore(instant string)         { e.call(`restoreToSavepoint(%q)`, instant) }
func (e svcSpark) deleteSavepoint(instant string) { e.call(`deleteSavepoint(%q)`, instant) }

func (e svcSpark) call(method, instant string) {
	e.m.sparkClient("client."+fmt.Sprintf(method, instant), morOptions{
		"hoodie.metadata.compact.max.delta.commits": "10", // Hudi 1.1's restore fails if it compacts the metadata table that it has just built
	})
}

// archivedCommits returns the times of the writes in the history, after decoding the metadata of each.
func (e svcSpark) archivedCommits() []string {
	e.m.Helper()
	const script = `
meta = hudi.table.HoodieSparkTable.create(client.getConfig(), client.getEngineContext()).getMetaClient()
history = meta.getArchivedTimeline()
history.loadCompletedInstantDetailsInMemory()
times = []
for instant in history.getInstants():
    if instant.isCompleted() and instant.getAction().endswith("commit"):
        assert history.getInstantDetails(instant).isPresent(), instant.toString()
        times.append(instant.getTimestamp() if legacy else instant.requestedTime())
        if not legacy:
            assert hudi.common.table.timeline.TimelineUtils.getCommitMetadata(instant, history).getOperationType().name() != "UNKNOWN"
result = " ".join(times)
`
	times := strings.Fields(e.m.sparkClient(fmt.Sprintf("legacy = %d < 8%s", e.m.release.version, script), nil))
	slices.Sort(times)
	return slices.Compact(times)
}

// svcCompact has one side schedule and execute a compaction, and checks that it left no log to read.
func svcCompact(m *morTable, by svcEngine) {
	m.Helper()
	by.executeCompaction(by.scheduleCompaction())
	for _, slice := range m.slices() {
		if len(slice.Logs) > 0 {
			m.Fatalf("the compaction by %v left %v", by, slice.Logs)
		}
	}
}
