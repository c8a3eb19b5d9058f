//go:build interop

package interop_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/interop/servers"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/storage/storagetest"
	"github.com/hudi-go/hudi/table"
)

func TestStorage(t *testing.T) {
	type test struct {
		name string
		run  func(*testing.T, servers.Server)
	}
	missingBucket, lostReplies := test{"MissingBucket", storageMissingBucket}, test{"LostReplies", storageLostReplies}
	command := filepath.Join(t.TempDir(), "hudi")
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-o", command, "../cmd/hudi").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, store := range []struct {
		name  string
		start func(testing.TB) servers.Server
		own   []test
	}{
		{"S3", servers.S3, []test{missingBucket, lostReplies, {"WrongKey", s3WrongKey}}},
		{"GCS", servers.GCS, []test{missingBucket}},
		{"Azure", servers.Azure, []test{missingBucket, lostReplies, {"URLs", azureURLs}, {"Signature", azureSignature}}},
		{"HDFS", servers.HDFS, []test{{"URLs", hdfsURLs}, {"Forbidden", hdfsForbidden}, {"LostReplies", hdfsLostReplies}, {"Spark", hdfsSpark}, {"FailOver", hdfsFailOver}}},
	} {
		t.Run(store.name, func(t *testing.T) {
			server := store.start(t)
			t.Run("Conformance", func(t *testing.T) { storagetest.Run(t, server.Open) })
			t.Run("TableLife", func(t *testing.T) { storageTableLife(t, server) })
			t.Run("Command", func(t *testing.T) { storageCommand(t, server, command) })
			for _, test := range store.own {
				t.Run(test.name, func(t *testing.T) { test.run(t, server) })
			}
		})
	}
}

func storageCheck(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type storageRow struct {
	ID   int64  `hudi:"id,key"`
	TS   int64  `hudi:"ts,ordering"`
	City string `hudi:"city,partition"`
}

func newStorageRow(id, ts int64) storageRow {
	return storageRow{id, ts, []string{"san", "san-jose", "50% 東京+#?"}[id%3]}
}

// foreignDriver passes for another process's, so that only the lock on the server keeps its writer from ours.
type foreignDriver struct{ storage.Driver }

func (d foreignDriver) Traits() storage.Traits { return storage.Traits{Identity: d} }

func asForeign(loc storage.Location) storage.Location {
	type swapping struct {
		foreignDriver
		storage.Swapper
	}
	if swapper, ok := loc.Driver.(storage.Swapper); ok {
		return storage.Location{Driver: swapping{foreignDriver{loc.Driver}, swapper}, URI: loc.URI}
	}
	return storage.Location{Driver: foreignDriver{loc.Driver}, URI: loc.URI}
}

func storageTableLife(t *testing.T, server servers.Server) {
	const folder, rounds, shared = "warehouse/a table", 3, 6
	ctx := t.Context()
	ours, err := table.Create(ctx, server.Open(t, folder), table.Config{Schema: table.SchemaOf[storageRow](), Type: config.MergeOnRead})
	storageCheck(t, err)
	theirs, err := table.Open(ctx, asForeign(server.Open(t, folder)))
	storageCheck(t, err)

	// Each commit updates the shared rows and adds one, which would be missed if the commit were lost.
	want := map[int64]storageRow{}
	var writers sync.WaitGroup
	for writer, to := range []*table.Table{ours, theirs} {
		batches := make([][]storageRow, rounds)
		for round := range batches {
			ts := int64(2*round + writer)
			for _, id := range []int64{0, 1, 2, 3, 4, 5, shared + ts} {
				batches[round] = append(batches[round], newStorageRow(id, ts))
				want[id] = newStorageRow(id, max(ts, want[id].TS))
			}
		}
		writers.Go(func() {
			for _, batch := range batches {
				if _, err := to.Upsert(ctx, table.Structs(batch)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	// An update alone goes to a log, whatever was compacted on the way.
	want[0] = newStorageRow(0, 99)
	_, err = ours.Upsert(ctx, table.Structs([]storageRow{want[0]}))
	storageCheck(t, err)

	wantRows := func(from *table.Table, options ...table.ReadOption) {
		t.Helper()
		snapshot, err := from.Snapshot(ctx)
		storageCheck(t, err)
		got, count := map[int64]storageRow{}, 0
		for row, err := range table.Scan[storageRow](ctx, snapshot, options...) {
			storageCheck(t, err)
			got[row.ID], count = row, count+1
		}
		if !maps.Equal(got, want) || count != len(want) {
			t.Errorf("got %d rows, %v\nwant %v", count, got, want)
		}
	}
	wantRows(theirs)
	if compacted, err := theirs.Compact(ctx); err != nil || len(compacted.Slices) == 0 {
		t.Fatalf("compaction gave %+v, %v", compacted, err)
	}
	wantRows(ours, table.ReadOptimized())
	if report, err := ours.Verify(ctx); err != nil || len(report.Faults) > 0 {
		t.Errorf("verifying gave %+v, %v", report, err)
	}
	storageCheck(t, ours.Close(ctx))
	storageCheck(t, theirs.Close(ctx))
}

// storageCommand is also the test of each opener's zero value, which has only the environment to go by.
func storageCommand(t *testing.T, server servers.Server, command string) {
	url, input := server.URL("by command"), filepath.Join(t.TempDir(), "rows.csv")
	hudi := func(args ...string) string {
		cmd, stderr := exec.CommandContext(t.Context(), command, args...), new(strings.Builder)
		cmd.Env, cmd.Stderr = append(os.Environ(), server.Env...), stderr
		output, err := cmd.Output()
		if err != nil {
			t.Fatalf("hudi %s: %v\n%s", args, err, stderr)
		}
		return string(output)
	}
	for _, rows := range []string{"1,new\n2,new", "2,paid\n3,new"} {
		storageCheck(t, os.WriteFile(input, fmt.Append(nil, "id,status\n", rows), 0o666))
		hudi("write", url, input, "--key", "id")
	}
	testkit.SameLines(t, slices.Sorted(slices.Values(strings.Fields(hudi("read", url, "--format", "csv")))), []string{"1,new", "2,paid", "3,new", "id,status"})
	if _, err := server.Open(t, "by command").Stat(t.Context(), ".hoodie/hoodie.properties"); err != nil {
		t.Errorf("the table is not on the server: %v", err)
	}
}
