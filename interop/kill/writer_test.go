//go:build interop && unix

package kill

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hudi-go/hudi/lock"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/storage/s3"
	"github.com/hudi-go/hudi/table"
)

const (
	lease         = 400 * time.Millisecond
	writerTimeout = time.Second
	groups        = 3
	groupSize     = 4
)

var (
	writeTo = flag.String("write-to", "", "run as a writer of this table")
	noLock  = flag.Bool("no-lock", false, "as a writer, take no lock")
)

func TestMain(m *testing.M) {
	if flag.Parse(); *writeTo == "" {
		os.Exit(m.Run())
	}
	fmt.Printf("failed %q\n", writeForEver(context.Background()))
	os.Exit(1)
}

// A commit stamps all the rows of one group, adds a receipt of its own, and upserts a key that is new to others at the same time.
type row struct {
	ID    string `hudi:"id,key"`
	Stamp int64  `hudi:"stamp,ordering"`
	Group int    `hudi:"grp"`
	Part  string `hudi:"part,partition"`
}

func receipt(stamp int64) string { return fmt.Sprint("receipt-", stamp) }

func member(group, i int) string { return fmt.Sprint("member-", group, "-", i) }

// writeForEver reports to the test on standard output, a line an event.
func writeForEver(ctx context.Context) error {
	loc, err := storage.Open(ctx, *writeTo, s3.Opener{})
	if err != nil {
		return err
	}
	provider := stalling{Provider: lock.Auto{Lease: lease}}
	if *noLock {
		provider.Provider = unlocked{}
	}
	t, err := table.Open(ctx, loc, table.WithLock(provider), table.WithWriterTimeout(writerTimeout), table.WithLogger(slog.New(slog.NewTextHandler(os.Stdout, nil))))
	for err == nil || errors.Is(err, table.ErrOutcomeUnknown) {
		stamp, group := time.Now().UnixNano(), rand.N(groups)
		rows := []row{{receipt(stamp), stamp, group, fmt.Sprint("receipts-", group)}, {fmt.Sprint("new-", stamp/int64(lease)), stamp, group, "new"}}
		for i := range groupSize {
			rows = append(rows, row{member(group, i), stamp, group, fmt.Sprint("members-", i%2)})
		}
		if _, err = t.Upsert(ctx, table.Structs(rows)); err == nil {
			fmt.Println("committed", stamp)
		}
		time.Sleep(rand.N(20 * time.Millisecond))
	}
	return err
}

// stalling sometimes stops the process after its check for conflicts, just before it publishes.
type stalling struct {
	lock.Provider
	lock.Lease
}

func (s stalling) Acquire(ctx context.Context, loc storage.Location) (_ lock.Lease, err error) {
	s.Lease, err = s.Provider.Acquire(ctx, loc)
	return s, err
}

func (s stalling) Publish(ctx context.Context, key string, data []byte) error {
	if strings.HasSuffix(key, "commit") && rand.N(25) == 0 {
		fmt.Println("stalls")
		if err := syscall.Kill(os.Getpid(), syscall.SIGSTOP); err != nil {
			return err
		}
		time.Sleep(10 * time.Millisecond) // the signal may go to another thread first
		defer fmt.Println("resumed")
	}
	err := s.Lease.Publish(ctx, key, data)
	if errors.Is(err, table.ErrConflict) {
		fmt.Println("fenced")
	}
	return err
}

type unlocked struct{ loc storage.Location }

func (unlocked) Acquire(_ context.Context, loc storage.Location) (lock.Lease, error) {
	return unlocked{loc}, nil
}

func (u unlocked) Publish(ctx context.Context, key string, data []byte) error {
	return u.loc.Put(ctx, key, data, storage.PutOptions{})
}

func (unlocked) Confirm(context.Context) error { return nil }
func (unlocked) Release(context.Context) error { return nil }
