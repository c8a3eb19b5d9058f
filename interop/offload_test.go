//go:build interop

package interop_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/interop/spark"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

// This is the set-up of docs/scaling.md, with its statements.
func TestWeIngestWhileSparkCompactsAndClusters(t *testing.T) {
	morEachRelease(t, 6, func(t *testing.T, release morRelease) {
		if release.version != 9 && *mdtTurns == 0 {
			t.Skip("only with -metadata.turns")
		}
		s := svcTableOn(morCreate(t, release, table.Config{Schema: table.SchemaOf[svcRow](), Metadata: table.Metadata{Stats: true}}))
		s.configure(func(c *table.Config) { c.Retention.Mode = table.Inline })
		for range 3 {
			s.write(s.us, "bulk_insert", s.newRows(4))
		}
		s.write(s.us, "upsert", []spark.Row{s.row(0), s.row(1)})

		ctx, stop := context.WithCancel(t.Context())
		var ingesting sync.WaitGroup
		defer ingesting.Wait()
		defer stop()
		var commits []*table.Commit
		ingesting.Go(func() { // p1 is the partition that no longer changes
			for i := 0; ctx.Err() == nil; i++ {
				rows := []spark.Row{s.row(i % 6 * 2), s.row(100 + 2*i)}
				commit, err := s.ours().Upsert(t.Context(), table.Maps(rows))
				if err != nil {
					t.Error(err)
					return
				}
				s.model[i%6*2], s.model[100+2*i], commits = rows[0], rows[1], append(commits, commit)
				time.Sleep(300 * time.Millisecond)
			}
		})
		options := ""
		for key, value := range morWith(sharedLock, quickRetries, morOptions{
			"hoodie.metadata.enable": "true", "hoodie.embed.timeline.server": "false", "hoodie.write.auto.upgrade": "false", "hoodie.clean.automatic": "false", "hoodie.archive.automatic": "false",
		}) {
			options += "," + key + "=" + value
		}
		plan := s.us.scheduleCompaction()
		for _, call := range []string{
			fmt.Sprintf("CALL run_compaction(op => 'run', path => '%s', timestamp => %s, options => '%s')", s.path, plan, options[1:]),
			fmt.Sprintf("CALL run_clustering(path => '%s', selected_partitions => 'p1', order => 'id', options => '%s')", s.path, options[1:]),
		} {
			_, err := s.spark().SQL(call)
			s.sparkMust(err)
		}
		stop()
		ingesting.Wait()
		all := append(testkit.Must(s.timeline().History(t.Context(), "")), s.timeline().Commits()...)
		compacted := slices.ContainsFunc(all, func(i timeline.Instant) bool { return i.Time == plan })
		clustered := slices.ContainsFunc(all, func(i timeline.Instant) bool { return i.Action.Final() == timeline.ReplaceCommit })
		if t.Logf("%d commits of ours meanwhile", len(commits)); !compacted || !clustered || len(commits) < 3 {
			t.Fatalf("the timeline is %v", all)
		}
		s.expectOf(release, morQuery{snapshot: s.snapshot(), spark: mdtOn}, s.rows())
	})
}
