package kafka

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/source"
)

func TestMerge(t *testing.T) {
	const stale = "stale"
	at := func(text string) source.Position {
		checkpoint, id, _ := strings.Cut(text, "#")
		return source.Position{Checkpoint: "t," + checkpoint, State: id}
	}
	for name, c := range map[string]struct{ stored, from, to, want string }{
		"another partition has moved":     {"0:1,1:9#a", "0:1,1:2#a", "0:5,1:2#a", "0:5,1:9#a"},
		"ours has moved":                  {"0:3,1:2#a", "0:1,1:2#a", "0:5,1:2#a", stale},
		"the round is there already":      {"0:5,1:2#a", "0:1,1:2#a", "0:5,1:2#a", stale},
		"ours has gone back":              {"0:0#a", "0:1#a", "0:5#a", stale},
		"each adds a partition":           {"0:1,2:7#a", "0:1#a", "0:1,1:4#a", "0:1,1:4,2:7#a"},
		"both add one partition":          {"0:1,1:4#a", "0:1#a", "0:1,1:4#a", stale},
		"a lost partition is dropped":     {"0:2,1:4", "0:1,1:4", "0:1#a", "0:2#a"},
		"another has learnt the id":       {"0:1,1:9#a", "0:1,1:2", "0:5,1:2#a", "0:5,1:9#a"},
		"first on a new topic":            {"0:5,1:2#a", "0:5,1:2#a", "0:5#b", "0:5#b"},
		"second on a new topic":           {"0:5#b", "0:5,1:2#a", "1:2#b", stale},
		"on the old topic, after the new": {"0:5#b", "0:5#a", "0:6#a", stale},
	} {
		got, err := (&Source{options: Options{Topic: "t"}}).Merge(at(c.stored), at(c.from), at(c.to))
		if c.want == stale && !errors.Is(err, errs.Stale) || c.want != stale && (err != nil || got != at(c.want)) {
			t.Errorf("%s: got %v (%v), want %s", name, got, err, c.want)
		}
	}
}

func TestSharingNeedsAGroupOfItsOwn(t *testing.T) {
	f := newFake(t, 1)
	_, err := f.tryOpen(Options{Shared: true})
	mentions(t, err, "group.id is required")

	joined := make(chan struct{})
	f.client(kgo.ConsumerGroup("billing"), kgo.ConsumeTopics("t"), kgo.OnPartitionsAssigned(func(context.Context, *kgo.Client, map[string][]int32) { close(joined) }))
	<-joined
	s := f.open(Options{Shared: true, Client: map[string]string{keyGroup: "billing"}})
	for err = nil; err == nil; time.Sleep(5 * time.Millisecond) {
		_, err = s.Next(t.Context(), from("t,0:0"))
	}
	mentions(t, err, "consumers of another kind")
}
