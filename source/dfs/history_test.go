package dfs

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/storage"
)

func TestFilesAreReadOnceWhileTheOldestAreForgotten(t *testing.T) {
	chance, reads := rand.New(rand.NewPCG(1, 1)), map[string]int{}
	var files []storage.Entry
	var at source.Position
	land := func(millis int64) {
		files = append(files, storage.Entry{Key: fmt.Sprint(len(files)), Size: 1, Modified: time.UnixMilli(millis)})
	}
	round := func() (read, late int) {
		h := testkit.Must(parseHistory(at))
		due, late, _ := h.choose(files, 700)
		for _, f := range due {
			reads[f.Key]++
		}
		if len(due) > 0 {
			at = h.after(due, files)
		}
		return len(due), late
	}
	for now := int64(1000); len(files) < 3*mostRemembered; now += 100 {
		for range 500 {
			land(now - chance.Int64N(500))
		}
		round()
	}
	land(1)
	if read, late := round(); read != 0 || late != 1 || len(reads) != len(files)-1 || len(at.State) > 100_000 {
		t.Errorf("%d of %d files were read, %d were late, and the state has %d bytes", len(reads), len(files), late, len(at.State))
	}
	for name, count := range reads {
		if count != 1 {
			t.Errorf("file %s was read %d times", name, count)
		}
	}
}
