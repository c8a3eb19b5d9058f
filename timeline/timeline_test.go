package timeline_test

import (
	"fmt"
	"testing"

	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/timeline"
)

func load(t *testing.T, content []byte, names ...string) *timeline.Timeline {
	loc := storage.In(memblob.OpenBucket(nil), "")
	for _, name := range names {
		testkit.Must(0, loc.Put(t.Context(), "timeline/"+name, content, storage.PutOptions{}))
	}
	return testkit.Must(timeline.Load(t.Context(), loc, timeline.Layout{Dir: "timeline", HistoryDir: "timeline/history"}, nil, false))
}

func TestFileNames(t *testing.T) {
	listed := load(t, nil, "20.commit.requested", "20.inflight", "20_21.commit", "20.savepoint.inflight", "20_29.savepoint",
		"30.compaction.requested", "30.compaction.inflight", "30_61.commit", "40.clustering.requested", "50.deltacommit.requested", "50.deltacommit.inflight",
		"60.deltacommit", "hoodie.properties", ".70_71.commit.crc", "70_71.compaction", "80.commit.tmp", "90.")
	const want = "[{20 21 commit completed} {20 29 savepoint completed} {30 61 compaction completed} " +
		"{40  clustering requested} {50  deltacommit inflight} {60 60 deltacommit completed}]"
	if fmt.Sprint(listed.Instants()) != want || listed.Latest() != "61" {
		t.Errorf("got %v", listed.Instants())
	}
	for time, want := range map[string]bool{"10": true, "20": true, "35": false, "40": false, "50": false, "60": true, "99": false} {
		if listed.IsCommitted(time) != want {
			t.Errorf("%s: committed is %v", time, !want)
		}
	}
}
