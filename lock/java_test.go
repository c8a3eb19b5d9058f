package lock_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/lock"
	"github.com/hudi-go/hudi/storage"
)

// swapping is a bucket whose versions are the files' contents.
type swapping struct {
	storage.Driver
	sync.Mutex
}

func (s *swapping) ReadVersion(ctx context.Context, key string) ([]byte, string, error) {
	data, err := s.Read(ctx, key)
	return data, string(data), err
}

func (s *swapping) Swap(ctx context.Context, key string, data []byte, version string) error {
	s.Lock()
	defer s.Unlock()
	if now, _ := s.Read(ctx, key); string(now) != version {
		return errs.Conflict
	}
	return s.Put(ctx, key, data, storage.PutOptions{})
}

func TestJavasLocksAreRespectedUntilTheyExpire(t *testing.T) {
	const storageLock = ".hoodie/.locks/table_lock.json"
	lease := fmt.Sprintf(`{"expired":false,"validUntil":%d,"owner":"java"}`, time.Now().Add(5*time.Minute).UnixMilli())
	for key, javas := range map[string]string{".hoodie/lock": "", ".hoodie/.aux/lock": "", storageLock: lease} {
		t.Run(key, func(t *testing.T) {
			ctx, loc := t.Context(), storage.Dir(t.TempDir())
			if key == storageLock {
				loc.Driver = &swapping{Driver: storage.In(memblob.OpenBucket(nil), "").Driver}
			}
			javaTakes := func() { must(0, loc.Put(ctx, key, []byte(javas), storage.PutOptions{})) }
			javaTakes()
			impatient, cancel := context.WithTimeout(ctx, 30*time.Millisecond)
			defer cancel()
			if _, err := (lock.Auto{}).Acquire(impatient, loc); !errors.Is(err, context.DeadlineExceeded) || string(must(loc.Read(ctx, key))) != javas {
				t.Fatalf("waiting for Java gave %v", err)
			}

			later := lock.Auto{Now: func() time.Time { return time.Now().Add(6 * time.Minute) }}
			held := must(later.Acquire(ctx, loc))
			must(0, held.Publish(ctx, "first", []byte("x")))
			must(0, held.Release(ctx))
			var released struct{ Expired bool }
			if data, err := loc.Read(ctx, key); !errors.Is(err, errs.NotFound) && (json.Unmarshal(data, &released) != nil || !released.Expired) {
				t.Errorf("after the release the lock is %s, %v", data, err)
			}

			held = must(later.Acquire(ctx, loc))
			javaTakes()
			err := held.Publish(ctx, "second", []byte("x"))
			must(0, held.Release(ctx))
			if _, statErr := loc.Stat(ctx, "second"); !errors.Is(err, errs.Conflict) || statErr == nil || string(must(loc.Read(ctx, key))) != javas {
				t.Errorf("publishing after Java took the lock gave %v", err)
			}
		})
	}
}
