package lock_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/lock"
	"github.com/hudi-go/hudi/storage"
)

func must[T any](value T, err error) T { return testkit.Must(value, err) }

// elsewhere is the same storage as another process would reach it, so that only the storage keeps the two apart.
type elsewhere struct{ storage.Driver }

func (e *elsewhere) Traits() storage.Traits {
	traits := e.Driver.Traits()
	traits.Identity = e
	return traits
}

func fromElsewhere(loc storage.Location) storage.Location {
	return storage.Location{Driver: &elsewhere{loc.Driver}, URI: loc.URI}
}

func TestOneHolderAtATime(t *testing.T) {
	for _, loc := range []storage.Location{storage.Dir(t.TempDir()), storage.In(memblob.OpenBucket(nil), "t")} {
		provider := lock.Auto{}
		var holders atomic.Int32
		var writers sync.WaitGroup
		for range 4 {
			writers.Go(func() {
				own := fromElsewhere(loc)
				for range 10 {
					lease := must(provider.Acquire(t.Context(), own))
					if holders.Add(1) > 1 {
						t.Error("two writers hold the lock")
					}
					time.Sleep(100 * time.Microsecond)
					holders.Add(-1)
					must(0, lease.Release(t.Context()))
				}
			})
		}
		writers.Wait()

		held := must(provider.Acquire(t.Context(), loc))
		for _, from := range []storage.Location{loc, fromElsewhere(loc)} {
			ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
			if _, err := provider.Acquire(ctx, from); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("waiting for a held lock gave %v", err)
			}
			cancel()
		}
		must(0, held.Release(t.Context()))
		if files := testkit.Files(t.Context(), loc); len(files) > 2 {
			t.Errorf("the lock left %v", files)
		}
	}
}

func later(by time.Duration) lock.Records {
	return lock.Records{Now: func() time.Time { return time.Now().Add(by) }}
}

func TestAStalledHolderCannotPublish(t *testing.T) {
	// After several takeovers the record that the stalled holder would create next has been deleted.
	for _, takeovers := range []int{1, 3} {
		ctx, loc := t.Context(), storage.In(memblob.OpenBucket(nil), "t")
		stalled := must(lock.Records{}.Acquire(ctx, fromElsewhere(loc)))
		for range takeovers {
			must(0, must(later(time.Minute).Acquire(ctx, loc)).Release(ctx))
		}
		if err := stalled.Publish(ctx, "commit", []byte("late")); !errors.Is(err, errs.Conflict) {
			t.Errorf("publishing gave %v", err)
		}
		must(0, stalled.Release(ctx))
		must(0, must(later(time.Hour).Acquire(ctx, loc)).Release(ctx))
		if _, err := loc.Stat(ctx, "commit"); !errors.Is(err, errs.NotFound) {
			t.Errorf("the file exists: %v", err)
		}
	}
}

func TestASuccessorFinishesAPublication(t *testing.T) {
	ctx, loc := t.Context(), storage.In(memblob.OpenBucket(nil), "t")
	dead := false
	lease := must(lock.Records{}.Acquire(ctx, testkit.Intercept(fromElsewhere(loc), func(call testkit.Call, run func() error) error {
		if dead = dead || !strings.HasPrefix(call.Key, ".hoodie"); dead {
			return errors.New("the process died")
		}
		return run()
	})))
	if err := lease.Publish(ctx, "commit", []byte("decided")); !errors.Is(err, errs.OutcomeUnknown) || lease.Release(ctx) == nil {
		t.Fatalf("publishing gave %v", err)
	}
	successor := must(later(time.Minute).Acquire(ctx, loc))
	if content := must(loc.Read(ctx, "commit")); string(content) != "decided" || successor.Release(ctx) != nil {
		t.Errorf("the file has %q", content)
	}
}
