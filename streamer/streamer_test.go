package streamer_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/source/debezium"
	"github.com/hudi-go/hudi/source/dfs"
	"github.com/hudi-go/hudi/source/format"
	"github.com/hudi-go/hudi/source/incremental"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/streamer"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
	"github.com/hudi-go/hudi/transform"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m, goleak.IgnoreCurrent()) }

func must[T any](value T, err error) T { return testkit.Must(value, err) }

func inMemory() storage.Location { return storage.In(memblob.OpenBucket(nil), "orders") }

type order struct {
	ID     int64  `hudi:"id,key"`
	Status string `hudi:"status"`
	Day    string `hudi:"day,partition"`
}

type change struct {
	order
	Deleted *bool `hudi:"_hoodie_is_deleted"`
}

// topic is a source of JSON messages, two to a part, whose checkpoint is the next offset.
type topic struct {
	messages []string
	traits   source.Traits
	outages  int
	format.JSON
	decoder source.Decoder // instead of JSON, with its own traits
}

func (*topic) Close() error { return nil }

func (s *topic) Next(ctx context.Context, r source.Request) (*source.Round, error) {
	if s.outages--; s.outages >= 0 {
		return nil, source.ErrUnavailable
	}
	decoding, err := cmp.Or[source.Decoder](s.decoder, &s.JSON).Prepare(ctx, r)
	from, to := must(strconv.Atoi("0"+r.From.Checkpoint)), len(s.messages)
	if r.Limit > 0 {
		to = min(to, from+int(r.Limit))
	}
	round := &source.Round{End: source.Position{Checkpoint: strconv.Itoa(to)}, Schema: decoding.Schema, Traits: cmp.Or(s.traits, decoding.Traits)}
	var messages []source.Message
	for offset := from; offset < to; offset++ {
		messages = append(messages, source.Message{Topic: "orders", Offset: int64(offset), Value: []byte(s.messages[offset])})
	}
	if len(messages) > 0 {
		round.Parts = func(yield func(source.Part, error) bool) {
			for some := range slices.Chunk(messages, 2) {
				if !yield(func() (source.Batch, error) { return decoding.Decode(some) }, nil) {
					return
				}
			}
		}
	}
	return round, err
}

func (s *topic) add(id int, status, day string) {
	s.messages = append(s.messages, fmt.Sprintf(`{"id":%d,"status":%q,"day":%q}`, id, status, day))
}

func streamOf[T any](messages ...string) (streamer.Streamer, *topic) {
	from := &topic{messages: messages}
	return streamer.Streamer{Source: from, SourceSchema: source.Fixed(schema.Of[T]()), Target: inMemory(), Configure: func(c *table.Config) error {
		c.Key, c.Partition = []string{"id"}, []string{"day"}
		return nil
	}}, from
}

func rowsOf[T any](t *testing.T, loc storage.Location) (lines []string) {
	for row, err := range table.Scan[T](t.Context(), must(must(table.Open(t.Context(), loc)).Snapshot(t.Context()))) {
		lines = append(lines, fmt.Sprint(must(row, err)))
	}
	return slices.Sorted(slices.Values(lines))
}

// runTo runs the streamer, after which the table must be these rows.
func runTo(t *testing.T, s streamer.Streamer, want string) {
	t.Helper()
	if err := s.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(rowsOf[order](t, s.Target), " "); got != want {
		t.Fatalf("the rows are %s, want %s", got, want)
	}
}

func fails(t *testing.T, s streamer.Streamer, words ...string) {
	t.Helper()
	if err := s.Run(t.Context()); err == nil || slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(err.Error(), word) }) {
		t.Fatalf("got %v, want an error that mentions %q", err, words)
	}
}

func commitsOf(t *testing.T, loc storage.Location) (all []*timeline.CommitMetadata) {
	line := must(must(table.Open(t.Context(), loc)).Timeline(t.Context()))
	for _, commit := range line.Commits() {
		all = append(all, must(line.Metadata(t.Context(), commit)))
	}
	return all
}

func TestCheckpointsAreGivenIgnoredAndSkippedOnce(t *testing.T) {
	s, from := streamOf[order]()
	s.Operation = timeline.OpInsert
	for id := range 3 {
		from.add(id, "", "d")
	}
	s.Checkpoint = "2"
	runTo(t, s, "{2  d}")
	runTo(t, s, "{2  d}")
	from.add(3, "", "d")
	runTo(t, s, "{2  d} {3  d}")
	if commits := commitsOf(t, s.Target); len(commits) != 2 || commits[1].Extra["streamer.checkpoint.key.v2"] != "4" || commits[1].Extra["streamer.checkpoint.reset.key.v2"] != "2" {
		t.Fatalf("the commits are %+v", commits)
	}
	s.Checkpoint, s.IgnoreCheckpoint, s.Limit = "", "again", 1
	runTo(t, s, "{0  d} {2  d} {3  d}")
	s.SkipCheckpoint = true
	runTo(t, s, "{0  d} {0  d} {2  d} {3  d}")
	s.SkipCheckpoint = false
	runTo(t, s, "{0  d} {0  d} {1  d} {2  d} {3  d}")
}

func TestJavasCheckpointIsTakenUpAndCarriedForward(t *testing.T) {
	for version, key := range map[int]string{6: "deltastreamer.checkpoint.key", 8: "streamer.checkpoint.key.v2"} {
		s, from := streamOf[order]()
		s.Limit = 1
		for id := range 4 {
			from.add(id, "", "d")
		}
		tbl := must(table.Create(t.Context(), s.Target, table.Config{Schema: schema.Of[order](), Version: version}))
		// Java's commit is an empty one of ours, in which only its key is left.
		javaCommits := func(checkpoint string) {
			commit := must(tbl.Upsert(t.Context(), table.Maps(nil)))
			line := must(tbl.Timeline(t.Context()))
			metadata := timeline.CommitMetadata{Operation: timeline.OpUpsert, Extra: map[string]string{key: checkpoint}}
			must(0, s.Target.Put(t.Context(), line.Key(commit.Instant), must(metadata.Encode(commit.Action, line.Layout())), storage.PutOptions{}))
			tbl = must(table.Open(t.Context(), s.Target))
		}
		othersCommit := func() {
			for range 40 {
				must(tbl.Upsert(t.Context(), table.Maps(nil)))
			}
		}
		javaCommits("1")
		othersCommit()
		runTo(t, s, "{1  d}")
		javaCommits("3")
		othersCommit()
		if commits := commitsOf(t, s.Target); commits[len(commits)-1].Extra[key] != "3" {
			t.Errorf("version %d: the last commit has %v", version, commits[len(commits)-1].Extra)
		}
		runTo(t, s, "{1  d} {3  d}")
	}
}

func TestAStreamerThatKeepsDyingInsertsEachMessageOnce(t *testing.T) {
	for seed, op := range []timeline.Operation{timeline.OpInsert, timeline.OpBulkInsert} {
		synctest.Test(t, func(t *testing.T) {
			s, from := streamOf[order]()
			s.Operation, s.Limit, s.Continuous, s.IdleRounds, s.Errors = op, 7, true, 1, inMemory()
			var want []string
			for id := range 200 {
				if id%10 == 0 {
					from.messages = append(from.messages, "not JSON")
				}
				from.add(id, "", fmt.Sprint(id%2))
				want = append(want, fmt.Sprint(order{int64(id), "", fmt.Sprint(id % 2)}))
			}
			deaths, chance := 0, rand.New(rand.NewPCG(uint64(seed), 0))
			for mortal := s; ; deaths++ {
				var calls atomic.Int64
				last := chance.Int64N(400)
				dying := func(_ testkit.Call, run func() error) error {
					if calls.Add(1) > last {
						return errors.New("killed")
					}
					return run()
				}
				if mortal.Target, mortal.Errors = testkit.Intercept(s.Target, dying), testkit.Intercept(s.Errors, dying); mortal.Run(t.Context()) == nil {
					break
				}
				time.Sleep(time.Hour)
			}
			slices.Sort(want)
			if runTo(t, s, strings.Join(want, " ")); deaths < 10 || len(rowsOf[streamer.BadRecord](t, s.Errors)) != 20 {
				t.Errorf("after %d deaths, the bad records are %v", deaths, rowsOf[streamer.BadRecord](t, s.Errors))
			}
		})
	}
}

func TestABadRecordStopsTheRoundOrGoesToTheErrorTable(t *testing.T) {
	good := `{"id":1,"status":"","day":"d"}`
	for bad, reason := range map[string]string{`{"id":2,`: "invalid JSON", `{"id":2,"day":"d"}`: `"status"`, `{"id":2,"status":"","day":".."}`: `"day"`, "\xff": "UTF-8"} {
		s, _ := streamOf[order](good, good, good, bad)
		if fails(t, s, "orders partition 0 offset 3", reason); len(commitsOf(t, s.Target)) > 0 {
			t.Error("the round was committed")
		}
		s.Errors = inMemory()
		runTo(t, s, "{1  d}")
		var got streamer.BadRecord
		for row, err := range table.Scan[streamer.BadRecord](t.Context(), must(must(table.Open(t.Context(), s.Errors)).Snapshot(t.Context()))) {
			got = must(row, err)
		}
		if raw := string(got.Bytes) + *cmp.Or(got.Text, new("")); raw != bad || got.Place != "orders partition 0 offset 3" || !strings.Contains(got.Reason, reason) {
			t.Errorf("the error table has %q: %s", raw, got.Reason)
		}
	}
}

func TestEachOperation(t *testing.T) {
	for op, want := range map[timeline.Operation]string{
		timeline.OpUpsert: "{1 new a} {2 old a} {3 old b}", timeline.OpInsert: "{1 new a} {1 old a} {2 old a} {3 old b}",
		timeline.OpBulkInsert: "{1 new a} {1 old a} {2 old a} {3 old b}", timeline.OpDelete: "{2 old a} {3 old b}", timeline.OpDeletePartition: "{3 old b}",
		timeline.OpInsertOverwrite: "{1 new a} {3 old b}", timeline.OpInsertOverwriteTable: "{1 new a}",
	} {
		s, from := streamOf[order]()
		from.add(1, "old", "a")
		from.add(2, "old", "a")
		from.add(3, "old", "b")
		runTo(t, s, "{1 old a} {2 old a} {3 old b}")
		from.add(1, "new", "a")
		s.Operation = op
		runTo(t, s, want)
		s.CommitUnchanged = true
		runTo(t, s, want)
	}
}

func TestChangesMoveRowsDeleteByKeyAndKeepUnchangedValues(t *testing.T) {
	type sparse struct {
		ID      int64   `hudi:"id"`
		Status  *string `hudi:"status"`
		Day     *string `hudi:"day"`
		Deleted *bool   `hudi:"_hoodie_is_deleted"`
	}
	for _, kind := range []config.TableType{table.CopyOnWrite, table.MergeOnRead} {
		s, from := streamOf[sparse]()
		loaded := must(table.Create(t.Context(), s.Target, table.Config{Schema: schema.Of[order](), Type: kind}))
		must(loaded.BulkInsert(t.Context(), table.Structs([]order{{1, "long", "a"}, {2, "", "a"}, {3, "long", "a"}})))
		from.traits, from.messages = source.Traits{Changelog: true, GlobalKeys: true, Unchanged: "?"}, []string{`{"id":2,"_hoodie_is_deleted":true}`}
		from.add(1, "?", "b")
		from.add(3, "?", "a")
		runTo(t, s, "{1 long b} {3 long a}")
		s.Operation = timeline.OpInsert
		fails(t, s, "UPSERT")
	}
}

// aggregate stands for a transformer that cannot carry deletes.
type aggregate struct{}

func (aggregate) Bind(ctx context.Context, in *schema.Schema) (transform.Step, error) {
	return transform.DropDeletes().Bind(ctx, in)
}

func TestDeletesSurviveTransformersOrAreRefused(t *testing.T) {
	type nested struct {
		Key     struct{ ID int64 } `hudi:"key"`
		State   string             `hudi:"state"`
		Deleted *bool              `hudi:"_hoodie_is_deleted"`
	}
	type flat struct {
		ID     int64  `hudi:"id"`
		Status string `hudi:"status"`
	}
	type dated struct {
		order
		Extra string
	}
	s, _ := streamOf[nested](`{"key":{"ID":1},"state":"a"}`, `{"key":{"ID":2},"state":"b"}`, `{"key":{"ID":3},"state":"skip"}`,
		`{"key":{"ID":4},"state":"bad"}`, `{"key":{"ID":1},"_hoodie_is_deleted":true}`)
	s.Errors, s.TargetSchema = inMemory(), source.Fixed(schema.Of[order]())
	s.Transformers = []transform.Transformer{
		transform.Flatten(), transform.Rename(map[string]string{"key_id": "id", "state": "status"}),
		transform.Func(func(in flat) (dated, error) {
			return dated{order{in.ID, strings.ToUpper(in.Status), "d"}, ""}, map[string]error{"skip": transform.ErrSkip, "bad": errors.New("on purpose")}[in.Status]
		}),
	}
	runTo(t, s, "{2 B d}")
	if bad := rowsOf[struct{ Place, Reason string }](t, s.Errors); fmt.Sprint(bad) != "[{orders partition 0 offset 3 on purpose}]" {
		t.Errorf("the bad records are %v", bad)
	}
	s.Target, s.Transformers = inMemory(), append(s.Transformers, aggregate{})
	fails(t, s, "transformer 4", "drop")
	s.DropDeletes = true
	runTo(t, s, "{1 A d} {2 B d}")
}

func TestSchemasAreCheckedAtTheStartAndEvolveTheTable(t *testing.T) {
	type dayless struct{ ID int64 }
	type noted struct {
		order
		Note string `hudi:"note"`
	}
	s, from := streamOf[dayless]()
	fails(t, s, `"day"`)
	s.SourceSchema = source.Fixed(schema.Of[order]())
	from.add(1, "", "d")
	runTo(t, s, "{1  d}")
	s.SourceSchema = source.Fixed(schema.Of[dayless]())
	fails(t, s, `"day"`)
	s.SourceSchema, from.messages = source.Fixed(schema.Of[noted]()), append(from.messages, `{"id":2,"status":"","day":"d","note":"hi"}`)
	if runTo(t, s, "{1  d} {2  d}"); !strings.Contains(fmt.Sprint(rowsOf[map[string]any](t, s.Target)), "note:hi") {
		t.Error("the new column was lost")
	}
}

func TestAContinuousRunKeepsItsPaceOutlastsAnOutageAndStopsCleanly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, from := streamOf[order]()
		for id := range 100 {
			from.add(id, "", "d")
		}
		from.outages = 2
		s.Continuous, s.Limit, s.RowsPerSecond, s.Attempts, s.RetryInterval = true, 10, 1, 3, 30*time.Second
		ctx, cancel := context.WithTimeout(t.Context(), 95*time.Second) // on the test's own clock
		defer cancel()
		if err := s.Run(ctx); err != nil || len(rowsOf[order](t, s.Target)) != 30 {
			t.Fatalf("got %v, and the rows %v", err, rowsOf[order](t, s.Target))
		}
		if report := must(must(table.Open(t.Context(), s.Target)).Verify(t.Context())); len(report.Faults) > 0 {
			t.Error(report.Faults)
		}
		from.outages = 3
		fails(t, s, "unavailable")
	})
}

func TestAnotherTableIsFollowedWithItsDeletes(t *testing.T) {
	origin := must(table.Create(t.Context(), inMemory(), table.Config{Schema: schema.Of[order](), Type: table.MergeOnRead}))
	write := func(changes ...change) string { return must(origin.Upsert(t.Context(), table.Structs(changes))).Time }
	first := write(change{order: order{1, "a", "x"}}, change{order: order{2, "a", "x"}})
	write(change{order: order{1, "b", "x"}}, change{order{2, "", "x"}, new(true)})
	write(change{order: order{3, "c", "y"}})
	s, _ := streamOf[order]()
	s.SourceSchema, s.Source = nil, &incremental.Source{Table: origin, Commits: 1}
	runTo(t, s, "{1 a x} {2 a x}")
	runTo(t, s, "{1 b x}")
	runTo(t, s, "{1 b x} {3 c y}")
	runTo(t, s, "{1 b x} {3 c y}")

	s.Target, s.Source = inMemory(), &incremental.Source{Table: origin, FromLatest: true}
	runTo(t, s, "{3 c y}")
	s.Target, s.Source, s.Operation, s.Checkpoint = inMemory(), &incremental.Source{Table: origin, NoDeletes: true}, timeline.OpInsert, "resumeFromInstantRequestTime:"+first
	runTo(t, s, "{1 b x} {3 c y}")
}

func TestAFieldDeclaredWhileARoundIsPlannedIsKept(t *testing.T) {
	type noted struct {
		order
		Note string `hudi:"note"`
	}
	s, _ := streamOf[order](`{"id":1,"status":"a","day":"d","note":"late"}`)
	next := schema.Of[order]()
	s.SourceSchema = func(context.Context) (now *schema.Schema, _ error) {
		now, next = next, schema.Of[noted]()
		return now, nil
	}
	runTo(t, s, "{1 a d}")
	if got := fmt.Sprint(rowsOf[noted](t, s.Target)); got != "[{{1 a d} late}]" {
		t.Error(got)
	}
}

func TestTheDeleteFlagMatchesInAnyCase(t *testing.T) {
	type shouted struct {
		order
		Deleted *bool `hudi:"_HOODIE_IS_DELETED"`
	}
	s, from := streamOf[order]()
	from.add(1, "a", "x")
	s.Transformers = []transform.Transformer{transform.Func(func(in shouted) (shouted, error) { return in, nil })}
	runTo(t, s, "{1 a x}")

	origin := must(table.Create(t.Context(), inMemory(), table.Config{Schema: schema.Of[shouted]()}))
	s, _ = streamOf[order]()
	s.SourceSchema, s.Source = nil, &incremental.Source{Table: origin}
	must(origin.Upsert(t.Context(), table.Structs([]shouted{{order: order{1, "a", "x"}}, {order: order{2, "a", "x"}}})))
	runTo(t, s, "{1 a x} {2 a x}")
	must(origin.Upsert(t.Context(), table.Structs([]shouted{{order{1, "a", "x"}, new(true)}})))
	runTo(t, s, "{2 a x}")
}

// land puts a file where a source of files finds it.
func land(t *testing.T, root storage.Location, name, content string) {
	must(0, root.Put(t.Context(), name, []byte(content), storage.PutOptions{}))
}

func TestDeletesCountWhenTheSchemaIsTheTables(t *testing.T) {
	const deletes = `{"id":1,"status":"a","day":"x","_hoodie_is_deleted":true}`
	files := &dfs.Source{Root: inMemory()}
	land(t, files.Root, "a.json", deletes)
	for _, from := range []source.Source{files, &topic{messages: []string{deletes}}} {
		s, _ := streamOf[order]()
		s.Source, s.SourceSchema = from, nil
		loaded := must(table.Create(t.Context(), s.Target, table.Config{Schema: schema.Of[order]()}))
		must(loaded.Insert(t.Context(), table.Structs([]order{{1, "a", "x"}, {2, "a", "x"}})))
		if runTo(t, s, "{2 a x}"); len(must(table.Open(t.Context(), s.Target)).Config().Schema.Fields()) != 3 {
			t.Error("the flag has become a column")
		}
	}
}

func TestRowsThatLackTheMergeRulesDeleteMarkerAreRefused(t *testing.T) {
	type projected struct {
		order
		LSN int64 `hudi:"_event_lsn"`
	}
	type event struct {
		projected
		Op *string `hudi:"_change_operation_type"`
	}
	s, from := streamOf[event](`{"id":1,"status":"","day":"d","_event_lsn":1,"_change_operation_type":"d"}`)
	must(table.Create(t.Context(), s.Target, table.Config{Schema: schema.Of[event](), Merge: config.PostgresDebezium}))
	from.traits.Changelog, s.Transformers = true, []transform.Transformer{transform.Func(func(p projected) (projected, error) { return p, nil })}
	fails(t, s, "_change_operation_type")
}

func TestANewTableTakesTheMergeRuleOfDebeziumsDatabase(t *testing.T) {
	event := func(op, image string, id, position int) string {
		return fmt.Sprintf(`{"op":%q,%q:{"id":%d,"status":"","day":"d"},"source":{"lsn":%d,"file":"log.1","pos":%[4]d}}`, op, image, id, position)
	}
	for _, database := range []debezium.Database{debezium.Postgres, debezium.MySQL} {
		s, from := streamOf[order](event("c", "after", 1, 1), event("c", "after", 2, 2), event("d", "before", 1, 3))
		from.decoder = &debezium.Decoder{Database: database}
		runTo(t, s, "{2  d}")
	}
}
