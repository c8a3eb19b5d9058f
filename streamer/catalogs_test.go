package streamer_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hudi-go/hudi/catalog"
	"github.com/hudi-go/hudi/internal/catalogtest"
	"github.com/hudi-go/hudi/streamer"
)

// flaky is a catalog that can be down.
type flaky struct {
	catalogtest.Memory
	down  atomic.Bool
	calls atomic.Int64
}

func withCatalog(s *streamer.Streamer) *flaky {
	c := &flaky{}
	c.Around = func(_ string, run func() error) error {
		if c.calls.Add(1); c.down.Load() {
			return errors.New("outage")
		}
		return run()
	}
	s.Target.URI, s.Catalogs = "s3://lake/orders", append(s.Catalogs, catalog.Target{Catalog: c})
	return c
}

func (c *flaky) hasPartitions(t *testing.T, want int) {
	t.Helper()
	if got, err := c.Partitions(t.Context(), catalog.Table{Database: "default", Name: "orders"}); err != nil || len(got) != want {
		t.Fatalf("got the partitions %v and %v, want %d", got, err, want)
	}
}

func TestAFailedSyncFailsTheRunButNotItsCommit(t *testing.T) {
	s, from := streamOf[order]()
	down, up := withCatalog(&s), withCatalog(&s)
	down.down.Store(true)
	from.add(1, "new", "mon")
	fails(t, s, "keeps its commits", "outage")
	up.hasPartitions(t, 1)
	fails(t, s, "outage")
	s.IgnoreSyncErrors = true
	runTo(t, s, "{1 new mon}")

	down.down.Store(false)
	runTo(t, s, "{1 new mon}")
	if down.hasPartitions(t, 1); len(commitsOf(t, s.Target)) != 1 {
		t.Fatal("a round was committed again")
	}
}

func TestAnIdleStreamerCatchesACatalogUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, from := streamOf[order]()
		c := withCatalog(&s)
		c.down.Store(true)
		from.add(1, "new", "mon")
		from.add(2, "new", "tue")
		s.Continuous, s.Limit, s.Interval = true, 1, 10*time.Second
		ctx, stop := context.WithCancel(t.Context())
		ended := make(chan error)
		go func() { ended <- s.Run(ctx) }()
		time.Sleep(time.Hour)
		if commits, calls := len(commitsOf(t, s.Target)), c.calls.Load(); commits != 2 || calls < 60 || calls > 70 {
			t.Fatalf("an hour's outage saw %d commits and %d calls", commits, calls)
		}
		c.down.Store(false)
		time.Sleep(2 * time.Minute)
		c.hasPartitions(t, 2)
		c.calls.Store(0)
		time.Sleep(time.Hour)
		stop()
		if err, calls := <-ended, c.calls.Load(); err != nil || calls != 0 {
			t.Fatalf("got %v, after %d calls with nothing to do", err, calls)
		}
	})
}

type hung struct{ catalog.Catalog }

func (hung) Table(ctx context.Context, _, _ string) (catalog.Table, error) {
	<-ctx.Done()
	return catalog.Table{}, ctx.Err()
}

func TestAHungCatalogHoldsBackNeitherCommitsNorAStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, from := streamOf[order]()
		s.Catalogs = []catalog.Target{{Catalog: hung{}}}
		other := withCatalog(&s)
		from.add(1, "new", "mon")
		from.add(2, "new", "tue")
		s.Continuous, s.Limit = true, 1
		ctx, stop := context.WithTimeout(t.Context(), time.Minute)
		defer stop()
		if err := s.Run(ctx); err != nil {
			t.Fatal(err)
		}
		other.hasPartitions(t, 2)
	})
}
