package streamer_test

import (
	"cmp"
	"context"
	"errors"
	"path"
	"testing"
	"testing/synctest"

	"github.com/hudi-go/hudi/lock"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

// doubtful is the lock of a lone writer. It publishes the first commit, but cannot tell that it has.
type doubtful struct {
	at    storage.Location
	first string
}

func (d *doubtful) Acquire(context.Context, storage.Location) (lock.Lease, error) { return d, nil }
func (*doubtful) Confirm(context.Context) error                                   { return nil }
func (*doubtful) Release(context.Context) error                                   { return nil }

func (d *doubtful) Publish(ctx context.Context, key string, data []byte) error {
	err := d.at.Put(ctx, key, data, storage.PutOptions{})
	if path.Ext(key) == ".commit" {
		if d.first = cmp.Or(d.first, key); key == d.first {
			return table.ErrOutcomeUnknown
		}
	}
	return err
}

func TestARoundWhoseOutcomeWasUnknownIsNotRepeated(t *testing.T) {
	for _, backfill := range []bool{false, true} {
		s, from := streamOf[order]()
		from.add(1, "", "d")
		from.add(2, "", "d")
		s.Operation, s.Limit, s.SkipCheckpoint = timeline.OpInsert, 1, backfill
		s.TableOptions = []table.Option{table.WithLock(&doubtful{at: s.Target})}
		err := s.Run(t.Context())
		if got := rowsOf[order](t, s.Target); len(got) != 1 || errors.Is(err, table.ErrOutcomeUnknown) != backfill || !backfill && err != nil {
			t.Errorf("backfill %v: got %v, and the rows %v", backfill, err, got)
		}
	}
}

func TestAStopCommitsTheRoundsThatHaveBeenRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, from := streamOf[order]()
		from.add(1, "", "d")
		from.add(2, "", "d")
		ctx, stop := context.WithCancel(t.Context())
		s.Continuous, s.Limit = true, 1
		s.OnCommit = func(*table.Commit, source.Position) {
			synctest.Wait() // until the next round has been read, and waits for this one
			stop()
			synctest.Wait()
		}
		if err := s.Run(ctx); err != nil || len(rowsOf[order](t, s.Target)) != 2 {
			t.Errorf("got %v, and the rows %v", err, rowsOf[order](t, s.Target))
		}
	})
}
