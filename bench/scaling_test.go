//go:build interop

package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/interop/servers"
	"github.com/hudi-go/hudi/lock"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

// BenchmarkScaling measures what limits the number of streamers on one table: how long a commit holds the lock, services
// included. Each operation is a commit by each of several writers.
//
//	go test -tags interop ./bench -run '^$' -bench Scaling -benchtime 10x
func BenchmarkScaling(b *testing.B) {
	minio := servers.S3(b)
	for _, writers := range []int{1, 8} {
		b.Run(fmt.Sprint("disk/writers=", writers), func(b *testing.B) {
			dir := b.TempDir()
			commitTogether(b, writers, func() storage.Location { return storage.Dir(dir) })
		})
		b.Run(fmt.Sprint("minio+20ms/writers=", writers), func(b *testing.B) {
			folder := fmt.Sprint("events", time.Now().UnixNano())
			commitTogether(b, writers, func() storage.Location { return distant(b, minio, folder) })
		})
	}
}

// distant opens a folder through a proxy that is as slow to answer as a cloud. With
// an endpoint of its own, a writer competes for the lock as another process would.
func distant(b *testing.B, minio servers.Server, folder string) storage.Location {
	forward := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: minio.Address})
	forward.Transport = &http.Transport{MaxIdleConnsPerHost: 64}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(20 * time.Millisecond)
		forward.ServeHTTP(w, r)
	}))
	b.Cleanup(proxy.Close)
	loc := testkit.Must(storage.Open(b.Context(), fmt.Sprintf("s3a://%s/%s?endpoint=%s", servers.Bucket, folder, proxy.URL), minio.Opener))
	b.Cleanup(func() { testkit.Must(0, loc.Close()) })
	return loc
}

type event struct {
	ID   int64  `hudi:"id,key"`
	TS   int64  `hudi:"ts,ordering"`
	Text string `hudi:"text"`
}

func commitTogether(b *testing.B, writers int, open func() storage.Location) {
	const rowsEach = 1000
	ctx, watch := b.Context(), new(lockWatch)
	config := table.Config{Schema: table.SchemaOf[event](), Type: table.MergeOnRead, NonBlocking: true, Index: table.Index{Type: table.BucketIndex, Buckets: 4}}
	tables := make([]*table.Table, writers)
	commit := func(writer int, round int64) {
		events := make([]event, rowsEach)
		for i := range events {
			events[i] = event{int64(writer*rowsEach + i), round, "some text"}
		}
		testkit.Must(tables[writer].Upsert(ctx, table.Structs(events), table.UpdateCheckpoint(timeline.StreamerCheckpoint, func(table.Checkpoint) (string, error) {
			return timeline.Progress{Checkpoint: fmt.Sprint("events,0:", round)}.String(), nil
		})))
	}
	for i := range tables {
		tables[i] = testkit.Must(table.OpenOrCreate(ctx, open(), config, table.WithLock(watch)))
		defer func() { testkit.Must(0, tables[i].Close(ctx)) }()
		commit(i, 0)
	}
	*watch = lockWatch{}
	var took []time.Duration
	for round := int64(1); b.Loop(); round++ {
		var running sync.WaitGroup
		each := make([]time.Duration, writers)
		for i := range tables {
			running.Go(func() {
				started := time.Now()
				commit(i, round)
				each[i] = time.Since(started)
			})
		}
		running.Wait()
		took = append(took, each...)
	}
	slices.Sort(took)
	commits := float64(len(took))
	watch.mu.Lock()
	defer watch.mu.Unlock()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(took[len(took)/2].Seconds()*1000, "median-ms/commit")
	b.ReportMetric(watch.held.Seconds()*1000/commits, "held-ms/commit")
	b.ReportMetric(watch.taking.Seconds()*1000/commits, "taking-ms/commit")
	b.ReportMetric(float64(watch.holds)/commits, "holds/commit")
	b.ReportMetric(commits/b.Elapsed().Seconds(), "commits/s")
}

// lockWatch times the default lock.
type lockWatch struct {
	mu sync.Mutex
	// taking includes any wait for another writer, and held the release.
	taking, held time.Duration
	holds        int
}

func (w *lockWatch) Acquire(ctx context.Context, loc storage.Location) (lock.Lease, error) {
	asked := time.Now()
	lease, err := lock.Auto{}.Acquire(ctx, loc)
	if err != nil {
		return nil, err
	}
	return watchedLease{lease, w, asked, time.Now()}, nil
}

type watchedLease struct {
	lock.Lease
	watch      *lockWatch
	asked, got time.Time
}

func (l watchedLease) Release(ctx context.Context) error {
	err, w := l.Lease.Release(ctx), l.watch
	w.mu.Lock()
	defer w.mu.Unlock()
	w.taking, w.held, w.holds = w.taking+l.got.Sub(l.asked), w.held+time.Since(l.got), w.holds+1
	return err
}
