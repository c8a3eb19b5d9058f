package streamer_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/source/dfs"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/streamer"
	"github.com/hudi-go/hudi/timeline"
	"github.com/hudi-go/hudi/transform"
)

// filesOf returns a streamer of the orders that land in the returned folder, with an error table.
func filesOf() (streamer.Streamer, storage.Location) {
	s, _ := streamOf[order]()
	root := inMemory()
	s.Source, s.Errors = &dfs.Source{Root: root}, inMemory()
	return s, root
}

func expectRejected(t *testing.T, s streamer.Streamer, want ...string) {
	t.Helper()
	if got := rowsOf[struct{ Place, Text string }](t, s.Errors); !slices.Equal(got, want) {
		t.Errorf("the bad records are %q, want %q", got, want)
	}
}

func TestBadRecordsOfOnePlaceAreAllKept(t *testing.T) {
	s, root := filesOf()
	land(t, root, "a.json", `[{"id":"one"},{"id":"two"},{"id":3,"status":"","day":"d"}]`)
	runTo(t, s, "{3  d}")
	s.IgnoreCheckpoint = "again"
	runTo(t, s, "{3  d}")
	expectRejected(t, s, `{a.json line 1 {"id":"one"}}`, `{a.json line 1 {"id":"two"}}`)
}

func TestARowThatATransformerRefusesIsKeptAsItWasRead(t *testing.T) {
	s, root := filesOf()
	land(t, root, "a.csv", "id,status,day\n1,bad,d\n2,good,..\n3,good,d\n")
	s.Transformers = []transform.Transformer{transform.Func(func(o order) (order, error) {
		return order{o.ID, strings.ToUpper(o.Status), o.Day}, map[string]error{"bad": errors.New("on purpose")}[o.Status]
	})}
	runTo(t, s, "{3 GOOD d}")
	expectRejected(t, s, `{a.csv line 2 {"id":1,"status":"bad","day":"d"}}`, `{a.csv line 3 {"id":2,"status":"good","day":".."}}`)
}

func TestARoundOfOnlyBadRecordsOverwritesNothing(t *testing.T) {
	s, from := streamOf[order]()
	s.Operation, s.Errors = timeline.OpInsertOverwriteTable, inMemory()
	from.add(1, "", "d")
	runTo(t, s, "{1  d}")
	from.messages = append(from.messages, "not JSON")
	from.add(2, "", "..")
	runTo(t, s, "{1  d}")
	s.Errors = storage.Location{}
	from.add(3, "", "d")
	runTo(t, s, "{3  d}")
}
