package streamer_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/streamer"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/transform"
)

// changesOf returns a streamer of changes, in which ? stands for a value that was left as it was.
func changesOf() (streamer.Streamer, *topic) {
	s, from := streamOf[change]()
	from.traits = source.Traits{Changelog: true, GlobalKeys: true, Unchanged: "?"}
	return s, from
}

func (s *topic) remove(id int, day string) {
	s.messages = append(s.messages, fmt.Sprintf(`{"id":%d,"status":"?","day":%q,"_hoodie_is_deleted":true}`, id, day))
}

func expectRejectedOffsets(t *testing.T, s streamer.Streamer, want string) {
	t.Helper()
	if got := strings.ReplaceAll(fmt.Sprint(rowsOf[struct{ Place string }](t, s.Errors)), "orders partition 0 offset ", ""); got != want {
		t.Errorf("the bad records are at %s, want %s", got, want)
	}
}

func TestAPlaceholderWithNoValueToKeepIsABadRecord(t *testing.T) {
	for _, kind := range []config.TableType{table.CopyOnWrite, table.MergeOnRead} {
		s, from := changesOf()
		must(table.Create(t.Context(), s.Target, table.Config{Schema: schema.Of[order](), Type: kind}))
		from.add(1, "stored", "a")
		from.add(2, "deleted before", "a")
		from.add(3, "deleted now", "a")
		runTo(t, s, "{1 stored a} {2 deleted before a} {3 deleted now a}")
		from.remove(2, "a")
		runTo(t, s, "{1 stored a} {3 deleted now a}")

		from.add(4, "?", "a") // offset 4
		from.add(2, "?", "a")
		from.remove(3, "a")
		from.add(3, "?", "a")
		from.add(5, "refused", "..")
		from.add(5, "?", "a")
		from.add(1, "?", "b")
		from.add(6, "earlier", "a")
		from.add(7, "?", "a")
		from.add(8, "?", "a")
		from.add(6, "?", "b")
		from.add(7, "later", "a")
		from.remove(8, "a")
		s.Limit = 1
		fails(t, s, "offset 4", `"status"`, "REPLICA IDENTITY FULL")
		s.Limit, s.Errors = 0, inMemory()
		runTo(t, s, "{1 stored b} {6 earlier b} {7 later a}")
		expectRejectedOffsets(t, s, "[{4} {5} {7} {8} {9}]")
	}
}

func TestAPlaceholderFindsTheValueOfARoundThatIsStillCommitting(t *testing.T) {
	s, from := changesOf()
	var want []string
	for id := range 5 {
		from.add(id, "long", "a")
		from.add(id, "?", "b")
		want = append(want, fmt.Sprint(order{int64(id), "long", "b"}))
	}
	s.Limit, s.Continuous, s.IdleRounds = 1, true, 1
	runTo(t, s, strings.Join(want, " "))
}

func TestAPlaceholderKeepsNothingOfAnotherPartitionUnderABucketIndex(t *testing.T) {
	s, from := changesOf()
	must(table.Create(t.Context(), s.Target, table.Config{Schema: schema.Of[order](), Index: config.Index{Buckets: 1}}))
	from.add(1, "long", "a")
	runTo(t, s, "{1 long a}")
	from.add(1, "?", "a")
	from.add(1, "?", "b")
	s.Errors = inMemory()
	runTo(t, s, "{1 long a}")
	expectRejectedOffsets(t, s, "[{2}]")
}

func TestATransformerNeverComputesFromAPlaceholder(t *testing.T) {
	s, from := changesOf()
	from.add(1, "long", "a")
	from.add(2, "long", "a")
	from.add(1, "?", "b")
	from.remove(2, "a")
	s.Transformers = []transform.Transformer{transform.Flatten(), transform.Rename(map[string]string{"status": "Status"}), transform.Add("day", "")}
	runTo(t, s, "{1 long b}")

	s.Target = inMemory()
	s.Transformers = append(s.Transformers, transform.Func(func(o order) (order, error) { return order{o.ID, o.Status + "!", o.Day}, nil }))
	fails(t, s, "offset 2", `"Status"`, "transformer")
	s.Errors = inMemory()
	runTo(t, s, "{1 long! a}")
	expectRejectedOffsets(t, s, "[{2}]")
}
