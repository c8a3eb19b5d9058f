package writer

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/basefile"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/keygen"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/output"
	"github.com/hudi-go/hudi/internal/spool"
	"github.com/hudi-go/hudi/internal/view"
	"github.com/hudi-go/hudi/timeline"
)

// placement is where one destination's new rows go: into the groups that can take them, then into new ones.
type placement struct {
	*attempt
	destination
	rows, bytes int
	hosts       []*groupChanges
}

// writeFiles writes every file of the attempt.
func (a *attempt) writeFiles(ctx context.Context) error {
	var jobs []func(context.Context) error
	var bytes int64
	destinations := a.inserts.Keys()
	live, err := a.liveSlices(ctx, destinations)
	if err != nil {
		return err
	}
	hosting := map[view.GroupID]bool{}
	for _, d := range destinations {
		p := &placement{attempt: a, destination: d}
		if p.rows, p.bytes = a.inserts.Size(d); p.rows == 0 {
			continue
		}
		if err := p.chooseHosts(live[d.partition]); err != nil {
			return err
		}
		for _, host := range p.hosts {
			hosting[host.Slice.GroupID], bytes = true, bytes+host.Slice.Size()
		}
		jobs, bytes = append(jobs, p.write), bytes+int64(p.bytes)
	}
	for id, g := range a.groups {
		if !hosting[id] {
			if jobs = append(jobs, func(ctx context.Context) error { return a.writeGroup(ctx, g) }); g.mustRewrite {
				bytes += g.Slice.Size()
			}
			_, routed := a.routed.Size(window{id, 0})
			bytes += int64(routed)
		}
	}
	var limit int
	if a.inserts.HasSpilled() || a.routed.HasSpilled() { // each job then holds the rows that it reads back, too
		limit = max(2, a.table.Memory/(4*a.Format.GroupBytes))
	}
	return a.RunJobs(ctx, len(jobs), bytes, limit, func(ctx context.Context, i int) error { return jobs[i](ctx) })
}

// liveSlices returns, by partition, the slices that new rows could be added to.
func (a *attempt) liveSlices(ctx context.Context, destinations []destination) (map[string][]view.Slice, error) {
	if a.replaces() || a.Operation == timeline.OpBulkInsert && a.shape.Bucketer() == nil {
		return nil, nil
	}
	partitions := make([]string, len(destinations))
	for i, d := range destinations {
		partitions[i] = d.partition
	}
	all, err := a.Start.Slices(ctx, view.Horizon{}, slices.Compact(slices.Sorted(slices.Values(partitions)))...)
	live := map[string][]view.Slice{}
	for _, slice := range all {
		live[slice.Partition] = append(live[slice.Partition], slice)
	}
	return live, err
}

// chooseHosts picks the bucket's group, or else enough small files for all the rows.
func (p *placement) chooseHosts(live []view.Slice) error {
	if p.bucket != output.NoBucket {
		for _, slice := range live {
			if bucket, ok := slice.Bucket(); !ok || bucket == p.bucket && len(p.hosts) > 0 {
				return errs.New(errs.Corrupt, "file group %s does not fit the table's bucket layout", slice.Key(slice.FileID))
			} else if bucket == p.bucket {
				p.hosts = append(p.hosts, p.changesTo(slice))
			}
		}
		return nil
	}
	cost := func(slice view.Slice) int64 {
		if g := p.groups[slice.GroupID]; g != nil && g.mustRewrite {
			return 0
		}
		return slice.Size()
	}
	small := slices.DeleteFunc(slices.Clone(live), func(slice view.Slice) bool {
		_, planned := p.planned[slice.GroupID]
		return planned || !p.CanRewrite(slice) || !p.isWorthFilling(slice.Size(), cost(slice))
	})
	slices.SortStableFunc(small, func(a, b view.Slice) int { return cmp.Compare(cost(a), cost(b)) })
	// Rows take less room in a file than in memory, and a file is cut between row groups.
	for needed := int64(p.bytes); needed > 0 && len(small) > 0; small = small[1:] {
		p.hosts = append(p.hosts, p.changesTo(small[0]))
		needed -= max(0, p.Format.MaxSize-small[0].Size()-int64(min(p.bytes, p.Format.GroupBytes)))
	}
	return nil
}

// isWorthFilling judges a file by its size, and by the bytes that filling it would add to the write.
func (p *placement) isWorthFilling(size, cost int64) bool {
	if limit := p.shape.Props.Files.SmallSize; limit != 0 {
		return size < limit
	}
	// Every version of a file is kept for the retention, and on merge-on-read commits are small and many.
	cheap := int64(8 << 20)
	if p.shape.Props.Type == config.MergeOnRead {
		cheap = 512 << 10
	}
	return size < p.Format.MaxSize/6*5 && cost <= max(cheap, 4*int64(p.bytes))
}

// spans yields the new rows, in the order that they are to be stored.
func (p *placement) spans() iter.Seq2[column.Span, error] {
	spans := p.inserts.Spans(p.destination)
	if p.inserts == p.input {
		spans = p.spooled(spans)
	}
	var by [][]int
	for _, name := range p.sortBy {
		path, _ := p.shape.Target.Row.Find(name)
		by = append(by, path)
	}
	if len(by) == 0 && p.sorted && len(p.shape.Props.Key) > 0 {
		by = [][]int{{meta.RecordKey}}
	}
	if len(by) == 0 {
		return spans
	}
	return spool.Sort(spans, by, p.table.Share(6))
}

func (p *placement) write(ctx context.Context) error {
	isBucket := p.bucket != output.NoBucket
	if len(p.hosts) == 0 && p.shape.Props.NonBlocking && p.Operation == timeline.OpUpsert {
		// Two base files would conflict, where two logs do not.
		id, err := p.NewGroupID(ctx, p.partition, p.bucket)
		if err != nil {
			return err
		}
		p.hosts = []*groupChanges{{Slice: view.Slice{GroupID: id}}}
	}
	if isBucket && len(p.hosts) > 0 && !p.hosts[0].mustRewrite && p.Operation == timeline.OpUpsert {
		// The bucket index needs no base file to find a key, so these can wait in a log.
		return p.logInserts(ctx, p.hosts[0])
	}
	write := p.stream
	if len(p.hosts) > 0 && p.bytes <= p.Format.GroupBytes && (isBucket || p.hosts[0].Slice.Size()+int64(p.bytes+8*p.rows) <= p.Format.MaxSize*9/10) {
		write = p.appendTail
	}
	if err := write(ctx); err != nil {
		return err
	}
	for _, unused := range p.hosts {
		if unused.Updates+unused.Inserts > 0 || len(unused.deleted) > 0 {
			if err := p.writeGroup(ctx, unused); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *placement) logInserts(ctx context.Context, g *groupChanges) error {
	for span, err := range p.spans() {
		if err != nil {
			return err
		}
		keys := column.New(meta.Text) // a copy, which pins no rows
		keys.AppendRange(span.Batch.Cols[meta.RecordKey], span.From, span.To)
		g.Inserts, g.InsertedKeys = g.Inserts+int64(span.Len()), append(g.InsertedKeys, keys)
	}
	return p.writeLog(ctx, g, p.spans())
}

// appendTail adds a few rows to the first host, where they can share a row group with its last rows.
func (p *placement) appendTail(ctx context.Context) error {
	spans, err := spool.Collect(p.spans())
	if err != nil {
		return err
	}
	spans = p.withKeys(spans, column.New(meta.Text))
	for i, s := range spans {
		spans[i] = p.stamp(p.partition).Fill(s.Batch.Slice(s.From, s.To), p.width).All()
	}
	f, err := p.rewrite(ctx, p.hosts[0], spans)
	if p.hosts = p.hosts[1:]; err != nil {
		return err
	}
	return f.Finish(ctx)
}

func (p *placement) stream(ctx context.Context) error {
	return p.fill(ctx, p.Encoded(ctx, p.Format.Groups(p.spans()), p.encode))
}

func (p *placement) encode(spans []column.Span) *basefile.Group {
	keys := keyVectors.Get().(*column.Vector)
	defer keyVectors.Put(keys)
	keys.Reset()
	return p.Format.Encode(p.withKeys(spans, keys), p.stamp(p.partition))
}

func (p *placement) fill(ctx context.Context, groups iter.Seq2[*basefile.Group, error]) error {
	isBucket := p.bucket != output.NoBucket
	return output.Fill(ctx, groups, isBucket, func(g *basefile.Group) (*output.File, error) {
		at := slices.IndexFunc(p.hosts, func(host *groupChanges) bool { return isBucket || host.Slice.Size()+g.Size() <= p.Format.MaxSize })
		if at < 0 {
			return p.NewGroup(ctx, p.partition, p.bucket)
		}
		host := p.hosts[at]
		p.hosts = slices.Delete(p.hosts, at, at+1)
		return p.rewrite(ctx, host, nil)
	})
}

var keyVectors = sync.Pool{New: func() any { return column.New(meta.Text) }}

// withKeys makes the keys that the rows lack: generated ones, or in the given vector those that could wait.
func (p *placement) withKeys(spans []column.Span, keys *column.Vector) []column.Span {
	if spans[0].Batch.Cols[meta.RecordKey] != nil {
		return spans
	}
	task, first := int(p.tasks.Add(1)-1), 0
	keyed := make([]column.Span, len(spans))
	for i, s := range spans {
		b := s.Batch.Slice(s.From, s.To)
		switch numbers := p.keys.Integers(fieldsOf(b)); {
		case numbers != nil:
			keygen.AppendIntegers(keys, numbers)
			b.Cols[meta.RecordKey] = &column.Vector{Type: meta.Text, Len: b.Len, Values: keys.Range(first, keys.Len)}
		case len(p.shape.Props.Key) > 0: // another writer has since promoted the integers to their own text
			path, _ := p.shape.Target.Row.Find(p.shape.Props.Key[0])
			b.Cols[meta.RecordKey] = &column.Vector{Type: meta.Text, Len: b.Len, Values: b.Field(path).Values}
		default:
			b.Cols[meta.RecordKey] = keygen.Generated(p.Instant.Time, task, first, b.Len)
		}
		keyed[i], first = b.All(), first+b.Len
	}
	return keyed
}
