package table_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/filter"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

var modelSeeds = flag.Int("model.seeds", 80, "how many random histories the model test runs")

type detail struct {
	Note  *string `hudi:"note"`
	Sizes []int32 `hudi:"sizes"`
}

type item struct {
	ID      string           `hudi:"id"`
	Shard   int32            `hudi:"shard"`
	Region  string           `hudi:"region"`
	Created int64            `hudi:"created"`
	TS      int64            `hudi:"ts"`
	Seq     int32            `hudi:"seq"`
	Status  *string          `hudi:"status"`
	Price   *string          `hudi:"price,decimal(9,2)"`
	Score   *float64         `hudi:"score"`
	Flag    *bool            `hudi:"flag"`
	Tags    []*string        `hudi:"tags"`
	Counts  map[string]int64 `hudi:"counts"`
	Detail  *detail          `hudi:"detail"`
}

// wideItem is item after the schema has changed.
type wideItem struct {
	item
	Extra *int64 `hudi:"extra"`
}

type change[T any] struct {
	Row     T
	Deleted bool
}

// stored is what the model knows of a row.
type stored struct {
	wideItem
	Written string `hudi:"_hoodie_commit_time"`
}

func (s stored) String() string {
	return string(must(json.Marshal(s)))
}

// model replays every operation on a map, by the documented rules alone.
type model struct {
	*testing.T
	random  *rand.Rand
	config  table.Config
	loc     storage.Location
	clock   *clock
	options []table.Option
	handles [2]*table.Table
	wide    bool

	rows      map[string]stored
	history   []version
	savepoint *version
	serial    int

	// A named consumer holds the cleaner back, so that only a restore can leave it behind.
	hasConsumer, mayBeBehind bool
	consumed                 replica
	position                 string
}

type version struct {
	commit timeline.Instant
	rows   map[string]stored
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func maybe[T any](r *rand.Rand, value T) *T {
	if r.IntN(4) == 0 {
		return nil
	}
	return &value
}

// modelConfig goes through every pair of index and key generator, on both table types, before it repeats one.
func modelConfig(seed int, r *rand.Rand) table.Config {
	c := table.Config{
		Schema: table.SchemaOf[item](), Key: []string{"id"}, Partition: []string{"region"}, Ordering: []string{"ts"},
		Type: []config.TableType{table.CopyOnWrite, table.MergeOnRead}[seed%2], Version: pick(r, 6, 8, 8, 9),
		Keys:       table.Keys{HiveStyle: r.IntN(2) == 0, URLEncode: r.IntN(2) == 0},
		Files:      table.Files{PageRows: 1 + r.IntN(6), RowGroupRows: 4 + r.IntN(20), MaxSize: pick[int64](r, 16<<10, 64<<10, 0), ParquetLogs: r.IntN(3) == 0},
		Merge:      pick(r, table.EventTime, table.EventTime, table.EventTime, table.CommitTime, table.PartialUpdate, config.OverwriteNonDefaults),
		Compaction: table.Compaction{Commits: 2 + r.IntN(6), Mode: pick(r, table.Inline, table.Inline, table.Manual)},
		Clustering: table.Clustering{MinFiles: 2 + r.IntN(4), SortBy: pick(r, nil, []string{"score", "id"})},
		Retention:  pick(r, table.Retention{}, table.Retention{Commits: 3}, table.Retention{FileVersions: 2}, table.Retention{Age: 5 * time.Minute}),
	}
	c.Files.SmallSize, c.Files.Codec = pick[int64](r, 0, 0, -1), pick(r, "", "", "zstd", "uncompressed")
	c.CDC = pick(r, "", "", "", config.CDCBeforeAfter, config.CDCBefore, config.CDCKeyOnly)
	c.Retention.ActiveCommits = 4 + r.IntN(6)
	c.Index = []table.Index{
		{Type: table.SimpleIndex}, {Type: table.BloomIndex}, {Type: table.BucketIndex, Buckets: 3},
		{Type: table.SimpleIndex, Global: true}, {Type: table.BloomIndex, Global: true},
	}[seed/2%5]
	byDay := config.Time{Type: "UNIX_TIMESTAMP", OutputFormat: "yyyy/MM/dd"}
	switch seed / 10 % 8 {
	case 1:
		c.Key, c.Partition = []string{"id", "shard"}, []string{"region", "created"}
	case 2:
		c.Keys.Generator, c.Keys.SingleField = config.ComplexKeys, config.ValueOnly
	case 3:
		c.Keys.Generator, c.Keys.SingleField = config.ComplexKeys, config.FieldPrefixed
	case 4:
		c.Partition = nil
	case 5:
		c.Partition, c.Keys.Time = []string{"created"}, byDay
	case 6:
		c.Partition, c.Keys.Time, c.Keys.TimeFields = []string{"region", "created"}, byDay, []string{"created"}
	case 7:
		if c.Index.Type != table.BucketIndex {
			c.Key = nil
		}
	}
	if c.Version == 9 && r.IntN(2) == 0 {
		c.Ordering = []string{"ts", "seq"}
	}
	if seed%3 == 0 {
		c.Metadata = table.Metadata{Enabled: true, Stats: r.IntN(4) > 0, CompactEvery: 1 + r.IntN(6)}
		if c.Index.Global {
			c.Index.Type = table.RecordIndex
		}
	}
	return c
}

func TestRandomHistoriesMatchAMap(t *testing.T) {
	for seed := range *modelSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			r := rand.New(rand.NewPCG(uint64(seed), 1))
			m := &model{T: t, random: r, config: modelConfig(seed, r), loc: inMemory(), clock: newClock(), rows: map[string]stored{}, hasConsumer: r.IntN(2) == 0}
			if m.options = []table.Option{table.WithClock(m.clock.now), table.WithLogger(failOnErrors(t))}; r.IntN(4) == 0 {
				m.options = append(m.options, table.WithMemory(12<<10), table.WithSpillDir(t.TempDir()))
			}
			t.Logf("%+v", m.config)
			m.handles[0] = create(t, m.loc, m.config, m.options...)
			m.handles[1] = must(table.Open(t.Context(), m.loc, m.options...))
			for range 36 {
				m.clock.advance(pick(r, 0, time.Second, time.Minute, 4*time.Minute))
				m.step()
				m.verify()
				m.verifyFeed()
				if m.config.Metadata.Enabled && r.IntN(4) == 0 {
					sound(t, "the metadata table", m.handles[0])
				}
			}
		})
	}
}

func (m *model) table() *table.Table { return m.handles[m.random.IntN(8)/7] }

func (m *model) randomItem() wideItem {
	r := m.random
	row := wideItem{item: item{
		ID: fmt.Sprint(pick(r, "k", "ключ", "😀", "\uff21"), r.IntN(12)), Shard: r.Int32N(2),
		Region: pick(r, "eu", "us east", "50%", "日本"), Created: 1_700_000_000 + 86400*r.Int64N(2), TS: r.Int64N(6), Seq: r.Int32N(2),
		Status: maybe(r, pick(r, "", "new", "paid", strings.Repeat("long ", 40))), Price: maybe(r, fmt.Sprintf("%d.%02d", r.IntN(2000)-1000, 1+r.IntN(99))),
		Score: maybe(r, float64(r.IntN(10))), Flag: maybe(r, r.IntN(2) == 0),
		Tags:   pick(r, nil, []*string{}, []*string{maybe(r, "a"), maybe(r, "")}, []*string{maybe(r, fmt.Sprint(r.Int()))}),
		Counts: pick(r, nil, map[string]int64{}, map[string]int64{"x": r.Int64N(3), "y": 0}),
		Detail: maybe(r, detail{maybe(r, fmt.Sprint(r.IntN(1000))), pick(r, nil, []int32{}, []int32{1, r.Int32()})}),
	}}
	if m.wide {
		row.Extra = maybe(r, r.Int64N(100))
	}
	return row
}

func (m *model) partitionOf(row wideItem) (path string) {
	for _, field := range m.config.Partition {
		path += map[string]string{"region": row.Region, "created": fmt.Sprint(row.Created)}[field] + "/"
	}
	return path
}

func (m *model) keyOf(row wideItem) string {
	if len(m.config.Key) == 2 {
		return fmt.Sprint(row.ID, row.Shard)
	}
	return row.ID
}

func (m *model) identity(row wideItem) string {
	switch {
	case len(m.config.Key) == 0:
		m.serial++
		return fmt.Sprint(m.serial)
	case m.config.Index.Global:
		return m.keyOf(row)
	}
	return m.partitionOf(row) + m.keyOf(row)
}

// merged returns what two versions of a row come to, and whether that owes anything to the newer.
func (m *model) merged(older, newer change[wideItem]) (change[wideItem], bool) {
	order := cmp.Compare(newer.Row.TS, older.Row.TS)
	if len(m.config.Ordering) == 2 {
		order = cmp.Or(order, cmp.Compare(newer.Row.Seq, older.Row.Seq))
	}
	winner, loser := newer, older
	newerWins := order >= 0 || m.config.Merge == table.CommitTime || m.config.Merge == config.OverwriteNonDefaults
	if !newerWins {
		winner, loser = older, newer
	}
	if m.config.Merge != table.PartialUpdate && m.config.Merge != config.OverwriteNonDefaults || older.Deleted || newer.Deleted {
		return winner, newerWins
	}
	before, w, l := stored{wideItem: winner.Row}.String(), &winner.Row, loser.Row
	w.Status, w.Price, w.Score, w.Flag = cmp.Or(w.Status, l.Status), cmp.Or(w.Price, l.Price), cmp.Or(w.Score, l.Score), cmp.Or(w.Flag, l.Flag)
	w.Detail, w.Extra = cmp.Or(w.Detail, l.Detail), cmp.Or(w.Extra, l.Extra)
	if w.Tags == nil {
		w.Tags = l.Tags
	}
	if w.Counts == nil {
		w.Counts = l.Counts
	}
	return winner, newerWins || before != stored{wideItem: winner.Row}.String()
}

func (m *model) input(changes []change[wideItem]) table.Rows {
	type narrow struct {
		item
		Deleted bool `hudi:"_hoodie_is_deleted"`
	}
	type wide struct {
		wideItem
		Deleted bool `hudi:"_hoodie_is_deleted"`
	}
	narrows, wides := make([]narrow, len(changes)), make([]*wide, len(changes))
	for i, c := range changes {
		narrows[i], wides[i] = narrow{c.Row.item, c.Deleted}, &wide{c.Row, c.Deleted}
	}
	if m.wide {
		return pick(m.random, table.Structs(wides), table.StructSeq(seqOf(wides)))
	}
	return pick(m.random, table.Structs(narrows), table.StructSeq(seqOf(narrows)))
}

// newRows returns rows whose keys the table lacks, once the given rows are gone.
func (m *model) newRows(present map[string]stored) (rows []change[wideItem]) {
	taken := maps.Clone(present)
	for range m.random.IntN(30) {
		row := m.randomItem()
		if _, ok := taken[m.identity(row)]; !ok {
			taken[m.identity(row)], rows = stored{}, append(rows, change[wideItem]{Row: row})
		}
	}
	return rows
}

func (m *model) committed(commit *table.Commit, err error) string {
	m.Helper()
	check(m, err)
	m.Logf("%s %+v", commit.Operation, commit.Totals)
	m.rows = maps.Clone(m.rows)
	m.history = append(m.history, version{commit.Instant, m.rows})
	return commit.Time
}

func (m *model) add(rows []change[wideItem], instant string) {
	for _, c := range rows {
		m.rows[m.identity(c.Row)] = stored{c.Row, instant}
	}
}

func (m *model) step() {
	r, ctx, keyed := m.random, m.Context(), len(m.config.Key) > 0
	switch n := r.IntN(100); {
	case n < 50 && keyed:
		m.upsert()
	case n < 60 && keyed:
		m.delete()
	case n < 64:
		limit := float64(r.IntN(4))
		m.committed(m.table().DeleteWhere(ctx, filter.Lt("score", limit)))
		maps.DeleteFunc(m.rows, func(_ string, row stored) bool { return row.Score != nil && *row.Score < limit })
	case n < 72 || !keyed && n < 80:
		rows, insert := m.newRows(m.rows), pick(r, m.table().Insert, m.table().BulkInsert)
		m.add(rows, m.committed(insert(ctx, m.input(rows), pick(r, nil, []table.WriteOption{table.SortBy()}, []table.WriteOption{table.SortBy("price")})...)))
	case n < 75:
		m.overwrite()
	case n < 77:
		m.wide = true // the next write adds the column
		m.committed(m.table().Evolve(ctx, promoted(table.SchemaOf[wideItem](), "shard", schema.Long)))
	default:
		m.service()
	}
}

func promoted(s *schema.Schema, name string, kind schema.Kind) *schema.Schema {
	fields := slices.Clone(s.Fields())
	i := s.Row().FieldIndex(name)
	fields[i].Type = &schema.Type{Kind: kind, Nullable: fields[i].Type.Nullable}
	return schema.New(fields...)
}

func (m *model) upsert() {
	changes := make([]change[wideItem], m.random.IntN(40))
	batch, removed := map[string]change[wideItem]{}, map[string]bool{}
	for i := range changes {
		c := change[wideItem]{m.randomItem(), m.random.IntN(5) == 0}
		if m.config.Index.Global && m.config.Merge != table.EventTime && m.config.Merge != table.CommitTime {
			c.Row.TS = int64(len(m.history)*100 + i) // so that a row and its partition come from the same version
		}
		changes[i] = c
		if older, seen := batch[m.identity(c.Row)]; seen {
			c, _ = m.merged(older, c)
		}
		batch[m.identity(c.Row)] = c
		if old, found := m.rows[m.identity(c.Row)]; found && c.Deleted {
			if _, wins := m.merged(change[wideItem]{Row: old.wideItem}, c); wins {
				removed[m.identity(c.Row)] = true
			}
		}
	}
	instant := m.committed(m.table().Upsert(m.Context(), m.input(changes)))
	for id, c := range batch {
		changed := true
		if old, found := m.rows[id]; found && !removed[id] {
			c, changed = m.merged(change[wideItem]{Row: old.wideItem}, c)
		}
		if c.Deleted {
			delete(m.rows, id)
		} else if changed {
			m.rows[id] = stored{c.Row, instant}
		}
	}
}

func (m *model) delete() {
	var keys []map[string]any
	var doomed []func(stored) bool
	for range m.random.IntN(12) {
		row, anywhere := m.randomItem(), m.random.IntN(2) == 0
		key := map[string]any{"id": row.ID, "shard": row.Shard}
		if !anywhere {
			key["region"], key["created"] = row.Region, row.Created
		}
		keys, doomed = append(keys, key), append(doomed, func(s stored) bool {
			return m.keyOf(s.wideItem) == m.keyOf(row) && (anywhere || m.config.Index.Global || m.partitionOf(s.wideItem) == m.partitionOf(row))
		})
	}
	m.committed(m.table().Delete(m.Context(), table.Maps(keys)))
	for _, matches := range doomed {
		maps.DeleteFunc(m.rows, func(_ string, row stored) bool { return matches(row) })
	}
}

func (m *model) overwrite() {
	if m.random.IntN(3) == 0 {
		rows := m.newRows(map[string]stored{})
		instant := m.committed(m.table().OverwriteTable(m.Context(), m.input(rows)))
		clear(m.rows)
		m.add(rows, instant)
		return
	}
	rows := m.newRows(m.rows)
	rows = rows[:min(len(rows), 2)]
	instant := m.committed(m.table().OverwritePartitions(m.Context(), m.input(rows)))
	for _, c := range rows {
		maps.DeleteFunc(m.rows, func(_ string, row stored) bool { return m.partitionOf(row.wideItem) == m.partitionOf(c.Row) })
	}
	m.add(rows, instant)
}

// service runs one. Only a restore may change the rows.
func (m *model) service() {
	ctx, tbl, n := m.Context(), m.table(), m.random.IntN(10)
	m.Logf("service %d", n)
	var err error
	switch {
	case n == 0:
		_, err = tbl.Compact(ctx)
	case n == 1:
		_, err = tbl.ScheduleCompaction(ctx)
	case n == 2 && m.config.Index.Type != table.BucketIndex:
		_, err = tbl.Cluster(ctx)
	case n == 3:
		_, err = tbl.Clean(ctx)
	case n == 4:
		_, err = tbl.Archive(ctx)
	case n == 5:
		err = tbl.Configure(ctx, func(c *table.Config) { c.Type = pick(m.random, table.CopyOnWrite, table.MergeOnRead) })
	case n == 6:
		m.handles[1], err = table.Open(ctx, m.loc, m.options...)
	case m.savepoint == nil && len(m.history) > 0:
		last := m.history[len(m.history)-1]
		if _, err = tbl.Savepoint(ctx, last.commit.Time, "model"); err == nil {
			m.savepoint = &last
		} else if errors.Is(err, table.ErrHistoryCleaned) || errors.Is(err, table.ErrNotFound) {
			err = nil // services have followed that commit
		}
	case m.savepoint != nil:
		if n == 7 {
			_, err = tbl.Restore(ctx, m.savepoint.commit.Time)
			m.rows, m.mayBeBehind = m.savepoint.rows, true
			m.history = slices.DeleteFunc(m.history, func(v version) bool { return v.commit.Time > m.savepoint.commit.Time })
			m.wide = must(tbl.Snapshot(ctx)).Schema().Row().FieldIndex("extra") >= 0
		}
		if err == nil {
			_, err = tbl.DeleteSavepoint(ctx, m.savepoint.commit.Time)
		}
		m.savepoint = nil
	}
	check(m, err)
}

func (m *model) allColumns(snapshot *table.Snapshot) table.ReadOption {
	columns := []string{"_hoodie_commit_time"}
	for _, f := range snapshot.Schema().Fields() {
		columns = append(columns, f.Name)
	}
	return table.Columns(columns...)
}

func (m *model) same(snapshot *table.Snapshot, want map[string]stored, keep func(stored) bool, opts ...table.ReadOption) error {
	m.Helper()
	rows, err := collect(table.Scan[stored](m.Context(), snapshot, append(opts, m.allColumns(snapshot))...))
	if err != nil {
		if len(rows) > 0 {
			m.Fatalf("%d rows came before the error: %v", len(rows), err)
		}
		return err
	}
	lines := func(rows []stored) (texts []string) {
		for _, row := range rows {
			texts = append(texts, row.String())
		}
		return slices.Sorted(slices.Values(texts))
	}
	testkit.SameLines(m, lines(rows), lines(slices.DeleteFunc(slices.Collect(maps.Values(want)), func(row stored) bool { return !keep(row) })))
	return nil
}

func (m *model) verify() {
	ctx, r := m.Context(), m.random
	all := func(stored) bool { return true }
	now := must(m.table().Snapshot(ctx))
	check(m, m.same(now, m.rows, all))

	probe := m.randomItem()
	condition := filter.Or(
		filter.And(filter.Eq("region", probe.Region), filter.Not(filter.Lt("ts", probe.TS))),
		filter.And(filter.IsNull("detail.note"), filter.In("status", "new", "")))
	check(m, m.same(now, m.rows, func(row stored) bool {
		return row.Region == probe.Region && row.TS >= probe.TS ||
			(row.Detail == nil || row.Detail.Note == nil) && row.Status != nil && (*row.Status == "new" || *row.Status == "")
	}, table.Where(condition)))
	if len(m.config.Key) == 1 {
		check(m, m.same(now, m.rows, func(row stored) bool { return row.ID == probe.ID }, table.WithKeys(probe.ID, "id:"+probe.ID)))
	}
	if len(m.history) == 0 {
		return
	}
	at := r.IntN(len(m.history))
	then, since := m.history[at], m.history[r.IntN(at+1)].commit
	check(m, m.same(must(m.table().Incremental(ctx, table.Range{Since: since.Completed})), m.rows, func(row stored) bool { return row.Written > since.Time }))
	err := m.same(must(m.table().AsOf(ctx, then.commit.Time)), then.rows, all)
	if m.savepoint != nil && m.savepoint.commit == then.commit {
		check(m, err)
	}
	if err == nil {
		err = m.same(must(m.table().Incremental(ctx, table.Range{Since: since.Completed, Until: then.commit.Completed})), then.rows,
			func(row stored) bool { return row.Written > since.Time })
	}
	if errors.Is(err, table.ErrHistoryCleaned) && !m.mustRetain(then.commit) {
		return
	}
	check(m, err)
}

// mustRetain reports whether the table's retention promises a commit.
func (m *model) mustRetain(commit timeline.Instant) bool {
	retention := m.config.Retention
	if retention.Commits == 0 && retention.FileVersions == 0 {
		return commit.Time >= timeline.FormatTime(m.clock.now().Add(-cmp.Or(retention.Age, 15*time.Minute)))
	}
	return false
}
