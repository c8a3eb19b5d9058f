//go:build interop

package interop_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

var (
	errCOWDied       = errors.New("the process has died")
	cowCompletedName = regexp.MustCompile(`^[\d_]+\.commit$`)
)

// cowDying is storage as a process sees it that dies just before it publishes a commit: nothing changes from then on.
type cowDying struct {
	storage.Driver
	dead atomic.Bool
}

func (d *cowDying) unlessDead(change func() error) error {
	if d.dead.Load() {
		return errCOWDied
	}
	return change()
}

func (d *cowDying) Put(ctx context.Context, key string, data []byte, options storage.PutOptions) error {
	if cowCompletedName.MatchString(path.Base(key)) {
		d.dead.Store(true)
	}
	return d.unlessDead(func() error { return d.Driver.Put(ctx, key, data, options) })
}

func (d *cowDying) Delete(ctx context.Context, keys ...string) error {
	return d.unlessDead(func() error { return d.Driver.Delete(ctx, keys...) })
}

func (d *cowDying) Discard(ctx context.Context, key string) error {
	return d.unlessDead(func() error { return d.Driver.Discard(ctx, key) })
}

// files returns the paths of the table's files whose path holds the text.
func (c *cowTable) files(text string) (paths []string) {
	c.t.Helper()
	c.must(filepath.WalkDir(c.path, func(file string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasSuffix(file, ".crc") && strings.Contains(file[len(c.path):], text) {
			paths = append(paths, file)
		}
		return err
	}))
	return paths
}

// deadWrite returns the time of the one write that is pending, which must have left base files.
func (c *cowTable) deadWrite() string {
	c.t.Helper()
	pending := testkit.Must(c.ours.Timeline(c.t.Context())).Select(func(i timeline.Instant) bool { return !i.IsCompleted() })
	if len(pending) != 1 || len(c.files(pending[0].Time+".parquet")) == 0 {
		c.t.Fatalf("want one pending write with base files, got %v", pending)
	}
	return pending[0].Time
}

// checkRolledBack checks that a completed rollback names the instant, and that no base file, marker or instant file of it is left.
func (c *cowTable) checkRolledBack(instant string) {
	c.t.Helper()
	for _, file := range c.files(instant) {
		if !strings.Contains(file, ".heartbeat") {
			c.t.Errorf("the rollback left %s", file)
		}
	}
	active := testkit.Must(c.ours.Timeline(c.t.Context()))
	rollbacks := active.Select(func(i timeline.Instant) bool { return i.Action == timeline.Rollback })
	if len(rollbacks) != 1 || !rollbacks[0].IsCompleted() {
		c.t.Fatalf("want one completed rollback, got %v", rollbacks)
	}
	// Hudi's own timeline must be able to read it, whoever wrote it.
	shown, err := c.spark().SQL("CALL show_rollbacks(table => '" + c.register() + "')")
	if c.must(err); len(shown) != 1 || shown[0]["rollback_instant"] != instant {
		c.t.Errorf("Spark shows the rollbacks %v, want one of %s", shown, instant)
	}
}

func TestCOWSparkRollsBackOurWrite(t *testing.T) {
	cowEach(t, cowPeers, func(t *testing.T, peer cowPeer) {
		c := cowCreate(t, peer, cowItemConfig())
		c.upsert(cowItems(1, 0, 2, 4))

		loc := storage.Dir(c.path)
		loc.Driver = &cowDying{Driver: loc.Driver}
		dying := testkit.Must(table.Open(t.Context(), loc))
		// It rewrites a file, and begins a partition.
		if _, err := dying.Upsert(t.Context(), c.input(cowItems(9, 0, 1, 3))); !errors.Is(err, errCOWDied) {
			t.Fatalf("the dying write gave %v", err)
		}
		c.must(dying.Close(t.Context()))
		instant := c.deadWrite()
		c.same("Spark's snapshot beside the dead write", c.sparkRead(nil), c.rows())

		c.sparkWrite(cowItems(2, 0, 1), nil)
		c.checkRolledBack(instant)
		c.upsert(cowItems(3, 1, 3))
		c.check()
	})
}

func TestCOWWeRollBackSparksWrite(t *testing.T) {
	cowEach(t, cowPeers, func(t *testing.T, peer cowPeer) {
		c := cowBySpark(t, peer, nil)
		c.sparkWrite(cowItems(1, 0, 2, 4), nil)
		// A validator runs when the files are written, and the failed job leaves them, with their markers.
		err := c.spark().Write(c.path, c.schema.Avro("items"), cowItems(9, 0, 1, 3), cowWith(c.options, cowOptions{
			"hoodie.precommit.validators":                          "org.apache.hudi.client.validator.SqlQuerySingleResultPreCommitValidator",
			"hoodie.precommit.validators.single.value.sql.queries": "SELECT count(*) FROM <TABLE_NAME>#0",
		}))
		if err == nil {
			t.Fatal("the validator let the write through")
		}
		c.adopt()
		instant := c.deadWrite()
		c.same("our snapshot beside the dead write", c.read(c.ours.Snapshot(t.Context())), c.rows())

		// Spark's writer counts as dead once it has been silent for a while.
		longAgo := time.Now().Add(-10 * time.Minute)
		for _, file := range c.files(instant) {
			c.must(os.Chtimes(file, longAgo, longAgo))
		}
		c.upsert(cowItems(2, 0, 1))
		c.checkRolledBack(instant)
		c.sparkWrite(cowItems(3, 1, 3), nil)
		c.check()
	})
}
