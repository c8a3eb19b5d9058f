//go:build interop && unix

package kill

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/interop/servers"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
)

var (
	kills      = flag.Int("kills", 15, "for each storage and table type")
	allIndexed = flag.Bool("indexed", false, "give every table a metadata table, and not only half of them")
)

const writers = 4

var errWrongRows = errors.New("wrong rows")

// arena is a table, its writers and all that they have reported.
type arena struct {
	loc       storage.Location
	args, env []string
	lifetime  time.Duration // the longest that a writer is left alone
	fail      context.CancelCauseFunc

	mu           sync.Mutex
	counts       map[string]int
	acknowledged []int64
}

func newArena(t *testing.T, store string, kind config.TableType) *arena {
	a := &arena{lifetime: time.Second, counts: map[string]int{}}
	url := t.TempDir()
	if a.loc = storage.Dir(url); store == "s3" {
		server := servers.S3(t)
		url, a.loc, a.env = server.URL("kill"), server.Open(t, "kill"), server.Env
		a.lifetime *= 2
	}
	a.args = []string{"-write-to", url}
	// A short history brings cleaning and archival in.
	c := table.Config{Schema: table.SchemaOf[row](), Type: kind, Retention: table.Retention{Commits: 6, ActiveCommits: 12}}
	if *allIndexed || store == "local" == (kind == table.MergeOnRead) {
		c.Index.Type, c.Metadata = table.RecordIndex, table.Metadata{Stats: true, CompactEvery: 4}
	}
	created := testkit.Must(table.Create(t.Context(), a.loc, c))
	testkit.Must(0, created.Close(t.Context()))
	return a
}

func TestWritersThatAreKilledAndPausedLoseNothing(t *testing.T) {
	for _, store := range []string{"local", "s3"} {
		for _, kind := range []config.TableType{table.CopyOnWrite, table.MergeOnRead} {
			t.Run(fmt.Sprint(store, " ", kind), func(t *testing.T) {
				a := newArena(t, store, kind)
				wanted := map[string]int{"kills": *kills, "long pauses": 1, "resumed": 1, "conflicts": 1, "rollbacks": 1, "reads": 5}
				if store == "s3" { // a kernel lock is never taken from a live holder
					wanted["fenced"] = 1
				}
				for w := range writers {
					wanted[fmt.Sprint("commits by ", w)] = 1
				}
				err := a.run(t.Context(), wanted)
				if t.Log(a.counts); err != nil {
					t.Fatal(err)
				}
				a.checkRecovers(t)
			})
		}
	}
}

func TestWithoutTheLockRowsAreLost(t *testing.T) {
	for _, store := range []string{"local", "s3"} {
		t.Run(store, func(t *testing.T) {
			a := newArena(t, store, table.CopyOnWrite)
			a.args = append(a.args, "-no-lock")
			if err := a.run(t.Context(), map[string]int{"kills": 500}); !errors.Is(err, errWrongRows) {
				t.Errorf("got %v after %v", err, a.counts)
			}
		})
	}
}

// run goes on until the events have happened as often as wanted, or something is wrong.
func (a *arena) run(ctx context.Context, wanted map[string]int) error {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute+2*time.Second*time.Duration(wanted["kills"]))
	defer cancel()
	ctx, a.fail = context.WithCancelCause(ctx)
	var running sync.WaitGroup
	for w := range writers {
		running.Go(func() {
			for ctx.Err() == nil {
				a.torment(ctx, w)
			}
		})
	}
	reader, err := table.Open(ctx, a.loc)
	for err == nil && !a.reached(wanted) {
		if err = a.read(ctx, reader); errors.Is(err, table.ErrHistoryCleaned) {
			err = nil
		} else if rand.N(4) == 0 && err == nil {
			reader, err = table.Open(ctx, a.loc)
		}
		sleep(ctx, 30*time.Millisecond)
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	a.fail(nil)
	running.Wait()
	return err
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}

func (a *arena) count(event string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.counts[event]++
}

func (a *arena) reached(wanted map[string]int) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return !slices.ContainsFunc(slices.Collect(maps.Keys(wanted)), func(event string) bool { return a.counts[event] < wanted[event] })
}

// torment starts a writer, pauses it at random, and kills it.
func (a *arena) torment(ctx context.Context, w int) {
	process := exec.Command(os.Args[0], a.args...)
	process.Env = append(os.Environ(), a.env...)
	output := bufio.NewScanner(testkit.Must(process.StdoutPipe()))
	process.Stderr = process.Stdout
	testkit.Must(0, process.Start())
	stalled, ended := make(chan struct{}, 1), make(chan struct{})
	go func() {
		defer close(ended)
		for output.Scan() {
			a.hear(w, output.Text(), stalled)
		}
	}()
	for alive := true; alive && ctx.Err() == nil; {
		pause := rand.N(2 * writerTimeout)
		select {
		case <-stalled:
			pause = 2*lease + pause/2
		case <-time.After(rand.N(a.lifetime)):
			if alive = rand.N(4) == 0; !alive {
				continue
			}
			_ = process.Process.Signal(syscall.SIGSTOP) // if it has ended, it has said why
		}
		if sleep(ctx, pause); pause > lease {
			a.count("long pauses")
		}
		_ = process.Process.Signal(syscall.SIGCONT)
	}
	_ = process.Process.Kill()
	<-ended
	if _ = process.Wait(); !process.ProcessState.Exited() {
		a.count("kills")
	}
}

func (a *arena) hear(w int, line string, stalled chan<- struct{}) {
	switch event, detail, _ := strings.Cut(line, " "); {
	case event == "committed":
		a.count(fmt.Sprint("commits by ", w))
		a.mu.Lock()
		defer a.mu.Unlock()
		a.acknowledged = append(a.acknowledged, testkit.Must(strconv.ParseInt(detail, 10, 64)))
	case event == "stalls":
		select {
		case stalled <- struct{}{}:
		default:
		}
	case event == "resumed", event == "fenced":
		a.count(event)
	case strings.Contains(line, `msg="trying the write again"`):
		a.count("conflicts")
	case strings.Contains(line, `msg="rolled back"`):
		a.count("rollbacks")
	case !strings.HasPrefix(event, "time=") && !slices.Contains(a.args, "-no-lock"):
		a.fail(fmt.Errorf("writer %d: %s", w, line))
	}
}

// read checks that a snapshot has every acknowledged commit, no part of any other, and no key twice.
func (a *arena) read(ctx context.Context, t *table.Table) error {
	a.mu.Lock()
	acknowledged := slices.Clip(a.acknowledged)
	a.mu.Unlock()
	snapshot, err := t.Snapshot(ctx)
	if err != nil {
		return err
	}
	stamps, newest := map[string]int64{}, [groups]int64{}
	for r, err := range table.Scan[row](ctx, snapshot) {
		if err != nil {
			return err
		}
		if stamps[r.ID] != 0 {
			return fmt.Errorf("%w: %s is there twice", errWrongRows, r.ID)
		}
		if stamps[r.ID] = r.Stamp; r.ID == receipt(r.Stamp) {
			newest[r.Group] = max(newest[r.Group], r.Stamp)
		}
	}
	for _, stamp := range acknowledged {
		if stamps[receipt(stamp)] == 0 {
			return fmt.Errorf("%w: commit %d was acknowledged, and is lost", errWrongRows, stamp)
		}
	}
	for i := range groups * groupSize {
		if id := member(i%groups, i/groups); stamps[id] != newest[i%groups] {
			return fmt.Errorf("%w: %s has stamp %d, and its group's last receipt %d", errWrongRows, id, stamps[id], newest[i%groups])
		}
	}
	a.count("reads")
	return nil
}

// checkRecovers lets one more writer clear up after the last ones, which leaves no fault at all.
func (a *arena) checkRecovers(t *testing.T) {
	ctx := t.Context()
	last := testkit.Must(table.Open(ctx, a.loc, table.WithClock(func() time.Time { return time.Now().Add(time.Hour) })))
	testkit.Must(last.Upsert(ctx, table.Maps(nil)))
	testkit.Must(last.Archive(ctx))
	if err := errors.Join(a.read(ctx, last), last.Close(ctx)); err != nil {
		t.Error(err)
	}
	if report := testkit.Must(last.Verify(ctx)); len(report.Faults) > 0 {
		t.Error(report.Faults)
	}
}
