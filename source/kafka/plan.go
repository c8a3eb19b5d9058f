package kafka

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/source"
)

// span is the offsets of a partition from from up to to.
type span struct {
	partition int32
	from, to  int64
}

func (s span) size() int64 { return s.to - s.from }

// plan is what a round reads.
type plan struct {
	topic  topic
	spans  []span  // one for each partition that is ours, in order
	others offsets // of the partitions that other readers have
	behind int64   // the offsets left for later rounds
	note   string  // how the start was chosen, if there was no checkpoint
}

// bounds are the offsets that the topic has.
type bounds struct {
	topic
	first, end offsets
}

func (s *Source) plan(ctx context.Context, r source.Request, isOurs func(partition int32) bool) (p *plan, err error) {
	var lost []string
	err = s.cluster.retry(ctx, func(ctx context.Context) error {
		b, err := s.bounds(ctx)
		if err != nil {
			return err
		}
		next, note, err := s.start(ctx, r, b)
		if err != nil {
			return err
		}
		if lost, err = s.skipLost(ctx, next, r.From.State, b, isOurs); err != nil {
			return err
		}
		p = &plan{topic: b.topic, note: note, others: offsets{}}
		for _, partition := range slices.Sorted(maps.Keys(b.leaders)) {
			from, known := next[partition]
			if !isOurs(partition) {
				if known {
					p.others[partition] = from
				}
				continue
			}
			if !known {
				from = b.first[partition]
			}
			p.spans = append(p.spans, span{partition, from, max(from, b.end[partition])})
		}
		return nil
	})
	if err == nil {
		err = s.reportLoss(lost)
	}
	if err != nil {
		return nil, err
	}
	p.share(cmp.Or(max(r.Limit, 0), s.options.MaxEvents), s.options.MaxPerPartition)
	return p, nil
}

func (s *Source) bounds(ctx context.Context) (b bounds, err error) {
	c := s.cluster
	if b.topic, err = c.describe(ctx); err != nil {
		return b, err
	}
	if b.first, err = c.list(ctx, b.topic, atStart, false); err != nil {
		return b, err
	}
	b.end, err = c.list(ctx, b.topic, atEnd, c.committed)
	return b, err
}

// share cuts the spans down to a total, evenly, giving what a short one leaves to the others.
func (p *plan) share(total, each int64) {
	shortestFirst := make([]*span, len(p.spans))
	for i := range p.spans {
		shortestFirst[i] = &p.spans[i]
	}
	slices.SortStableFunc(shortestFirst, func(a, b *span) int { return cmp.Compare(a.size(), b.size()) })
	for i, s := range shortestFirst {
		n := min(s.size(), cmp.Or(each, total), total/int64(len(shortestFirst)-i))
		p.behind += s.size() - n
		s.to, total = s.from+n, total-n
	}
}

func (p *plan) ends() offsets {
	ends := maps.Clone(p.others)
	for _, s := range p.spans {
		ends[s.partition] = s.to
	}
	return ends
}

// pending returns a copy of the spans that are not empty.
func (p *plan) pending() []span { return dropEmpty(slices.Clone(p.spans)) }

// lag counts the offsets that were waiting, in this round and after it.
func (p *plan) lag() int64 {
	waiting := p.behind
	for _, s := range p.spans {
		waiting += s.size()
	}
	return waiting
}

func dropEmpty(spans []span) []span {
	return slices.DeleteFunc(spans, func(s span) bool { return s.size() <= 0 })
}

func (p *plan) summary(name string) string {
	if len(p.spans) == 0 {
		return "the group has given this instance no partition of " + name
	}
	var ranges []string
	for _, s := range p.pending() {
		ranges = append(ranges, fmt.Sprintf("partition %d offsets %d-%d", s.partition, s.from, s.to-1))
	}
	text := name + " " + cmp.Or(strings.Join(ranges, ", "), "has no new messages")
	if p.behind > 0 {
		text += fmt.Sprintf("; %d more are waiting", p.behind)
	}
	if p.note != "" {
		text += "; " + p.note
	}
	return text
}

// reportLoss stops the job over gaps, unless the user accepts them.
func (s *Source) reportLoss(gaps []string) error {
	if len(gaps) == 0 {
		return nil
	}
	lost := strings.Join(gaps, "; ")
	if s.options.AcceptDataLoss {
		s.options.Logger.Warn("messages are lost; going on from the first that remains", "topic", s.options.Topic, "gap", lost)
		return nil
	}
	return errs.New(errs.HistoryCleaned, "kafka topic %s: %s. To go on, give --checkpoint, "+
		"or --accept-data-loss (in Go, AcceptDataLoss)", s.options.Topic, lost)
}
