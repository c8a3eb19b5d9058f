package table_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/verify"
)

// specimen is a sound merge-on-read table to damage. Partition "old" was last written by a commit that is archived.
type specimen struct {
	*testing.T
	*table.Table
	loc                     storage.Location
	clock                   *clock
	archivedBase, base, log string
}

func newSpecimen(t *testing.T, version int, index table.Index) specimen {
	s := specimen{T: t, loc: inMemory(), clock: newClock()}
	s.Table = createFaulty(t, s.loc, table.Config{
		Schema: table.SchemaOf[order](), Type: table.MergeOnRead, Version: version, Index: index,
		Compaction: table.Compaction{Mode: table.Manual, Commits: 1}, Retention: table.Retention{Commits: 1, ActiveCommits: 2},
	}, table.WithClock(s.clock.now))
	s.archivedBase = upsert(t, s.Table, order{100, "", 1, "old"}).Written[0].Path
	for ts := range int64(6) {
		s.clock.advance(time.Second)
		upsert(t, s.Table, order{200, "", ts, "busy"})
	}
	s.base = upsert(t, s.Table, order{1, "", 1, "d"}, order{3, "", 1, "d"}).Written[0].Path
	s.log = upsert(t, s.Table, order{1, "paid", 2, "d"}).Written[0].Path
	sound(t, "at the start", s.Table)
	return s
}

func (s specimen) edit(key string, change func([]byte) []byte) string {
	check(s, s.loc.Put(s.Context(), key, change(must(s.loc.Read(s.Context(), key))), storage.PutOptions{}))
	return key
}

func (s specimen) remove(key string) string {
	check(s, s.loc.Delete(s.Context(), key))
	return key
}

// stray copies a base file to a new group, under another instant.
func (s specimen) stray(instant string) string {
	key := "stray/0badf11e-0_0-0-0_" + instant + ".parquet"
	check(s, s.loc.Put(s.Context(), key, must(s.loc.Read(s.Context(), s.base)), storage.PutOptions{}))
	return key
}

var bloomText = regexp.MustCompile(`(?s)org\.apache\.hudi\.bloomfilter.{2,3}?([A-Za-z0-9+/=]{40,})`)

func TestVerifyFindsEachKindOfFault(t *testing.T) {
	for name, c := range map[string]struct {
		want   verify.Kind
		index  table.Index
		damage func(s specimen) (path string)
	}{
		"no base file":          {want: verify.Missing, damage: func(s specimen) string { return s.remove(s.base) }},
		"no archived base file": {want: verify.Missing, damage: func(s specimen) string { return s.remove(s.archivedBase) }},
		"no log":                {want: verify.Missing, damage: func(s specimen) string { return s.remove(s.log) }},
		"no partition marker":   {want: verify.Missing, damage: func(s specimen) string { return s.remove("old/.hoodie_partition_metadata") }},
		"no savepointed file": {want: verify.Missing, damage: func(s specimen) string {
			must(s.Savepoint(s.Context(), "", ""))
			must(s.Compact(s.Context()))
			return s.remove(s.base)
		}},
		"a short base file": {want: verify.Truncated, damage: func(s specimen) string { return s.edit(s.archivedBase, func(b []byte) []byte { return b[:len(b)-1] }) }},
		"an empty log":      {want: verify.Truncated, damage: func(s specimen) string { return s.edit(s.log, func([]byte) []byte { return nil }) }},
		"a flipped bit": {want: verify.Corrupt, damage: func(s specimen) string {
			return s.edit(s.archivedBase, func(b []byte) []byte { b[bytes.Index(b, []byte("old"))] ^= 1; return b })
		}},
		"a file of no write":             {want: verify.Orphan, damage: func(s specimen) string { return s.stray("20260101000000000") }},
		"a file that passes as archived": {want: verify.Orphan, damage: func(s specimen) string { return s.stray("20250301120000500") }},
		"a file that its commit omits": {want: verify.Orphan, damage: func(s specimen) string {
			return s.stray(upsert(s, s.Table, order{1, "", 3, "d"}).Time)
		}},
		"a key twice": {want: verify.DuplicateKey, damage: func(s specimen) string {
			check(s, bulkInsert(s.T, s.Table, order{3, "", 1, "d"}))
			return "d/"
		}},
		"a global key twice": {want: verify.DuplicateKey, index: table.Index{Global: true}, damage: func(s specimen) string {
			check(s, bulkInsert(s.T, s.Table, order{3, "", 1, "z"}))
			return "z/"
		}},
		"another bucket count": {want: verify.WrongBucket, index: table.Index{Buckets: 2}, damage: func(s specimen) string {
			for _, key := range []string{".hoodie/hudi-go.json", ".hoodie/hoodie.properties"} {
				s.edit(key, func(b []byte) []byte { return regexp.MustCompile(`(buckets(=|": ?))2`).ReplaceAll(b, []byte("${1}7")) })
			}
			return ""
		}},
		"an empty bloom filter": {want: verify.WrongBloom, damage: func(s specimen) string {
			return s.edit(s.base, func(b []byte) []byte {
				text := bloomText.FindSubmatch(b)[1]
				filter := must(base64.StdEncoding.AppendDecode(nil, text))
				clear(filter[len(filter)-4:])
				base64.StdEncoding.Encode(text, filter)
				return b
			})
		}},
		"a narrow key range": {want: verify.WrongBloom, damage: func(s specimen) string {
			return s.edit(s.base, func(b []byte) []byte {
				return bytes.Replace(b, []byte("max_record_key\x18\x013"), []byte("max_record_key\x18\x012"), 1)
			})
		}},
		"a dead writer": {want: verify.Stuck, damage: func(s specimen) string {
			in := &injector{fault: crash, n: 12}
			refused(s, failure(reopen(s.T, testkit.Intercept(s.loc, in.around), table.WithClock(s.clock.now)).Upsert(s.Context(), table.Structs(orders(0, 9, "", 1)))), errInjected)
			sound(s, "while the writer may be alive", s.Table)
			s.clock.advance(time.Hour)
			return ".hoodie/"
		}},
		"a forgotten plan": {want: verify.Stuck, damage: func(s specimen) string {
			must(s.ScheduleCompaction(s.Context()))
			sound(s, "while the plan is new", s.Table)
			s.clock.advance(25 * time.Hour)
			return ".hoodie/"
		}},
	} {
		for _, version := range []int{6, 8} {
			t.Run(fmt.Sprint(name, " ", version), func(t *testing.T) {
				s := newSpecimen(t, version, c.index)
				at := c.damage(s)
				before := testkit.Contents(t.Context(), s.loc)
				faults := must(s.Verify(t.Context())).Faults
				if !slices.ContainsFunc(faults, func(f verify.Fault) bool { return f.Kind == c.want && strings.HasPrefix(f.Path, at) }) {
					t.Errorf("got %v, want %s at %s", faults, c.want, at)
				}
				if !maps.EqualFunc(before, testkit.Contents(t.Context(), s.loc), bytes.Equal) {
					t.Error("the check changed the table")
				}
			})
		}
	}
}

func TestVerifyFindsADuplicateAmongMoreKeysThanFitInMemory(t *testing.T) {
	tbl := createFaulty(t, inMemory(), ordersConfig(), table.WithMemory(64<<10), table.WithSpillDir(t.TempDir()))
	check(t, bulkInsert(t, tbl, orders(0, 20_000, "", 1)...))
	sound(t, "without it", tbl)
	check(t, bulkInsert(t, tbl, orders(12_345, 12_346, "", 1)...))
	if report := must(tbl.Verify(t.Context())); report.Rows != 20_001 || len(report.Faults) != 1 || !strings.Contains(report.Faults[0].Detail, `"12345"`) {
		t.Errorf("got %+v", report)
	}
}

// Whatever happens to a file, a read gives the right rows or a typed error. Two things have no checksum
// in their formats: an Avro log block, and a Parquet footer, whose damage Verify must then find.
func TestRandomDamageIsNeverAWrongAnswer(t *testing.T) {
	for _, version := range []int{6, 8} {
		s, chance, noticed := newSpecimen(t, version, table.Index{}), rand.New(rand.NewPCG(4, uint64(version))), 0
		want := linesOf(scanAll[order](t, s.Table))
		for _, file := range testkit.Files(t.Context(), s.loc) {
			whole := must(s.loc.Read(t.Context(), file.Key))
			for round := 0; len(whole) > 0 && round < 25; round++ {
				at := chance.IntN(len(whole))
				s.edit(file.Key, func(b []byte) []byte {
					if b[at] ^= 1 << chance.IntN(8); round%5 == 0 {
						return b[:at]
					}
					return b
				})
				var rows []order
				opened, err := table.Open(t.Context(), s.loc)
				if err == nil {
					rows, err = collect(table.Scan[order](t.Context(), must(opened.Snapshot(t.Context()))))
				}
				switch {
				case errors.Is(err, table.ErrCorrupt) && strings.Contains(err.Error(), path.Base(file.Key)):
					noticed++
				case err == nil && slices.Equal(linesOf(rows), want), strings.Contains(file.Key, ".log."), errors.Is(err, table.ErrUnsupported):
				case err != nil || !strings.HasSuffix(file.Key, ".parquet") || len(must(opened.Verify(t.Context())).Faults) == 0:
					t.Errorf("version %d, round %d, byte %d of %d in %s: got %v, %v", version, round, at, len(whole), file.Key, rows, err)
				}
				s.edit(file.Key, func([]byte) []byte { return whole })
			}
		}
		if noticed < 50 {
			t.Errorf("only %d of the changes mattered", noticed)
		}
	}
}

func TestVersion6IsSoundAfterARestoreToAnEarlierSavepoint(t *testing.T) {
	tbl := create(t, inMemory(), table.Config{Schema: table.SchemaOf[order](), Version: 6, Type: table.MergeOnRead})
	saved := upsert(t, tbl, order{1, "a", 1, "x"}).Time
	upsert(t, tbl, order{1, "b", 2, "x"})
	must(tbl.Savepoint(t.Context(), saved, ""))
	must(tbl.Restore(t.Context(), saved))
	expect(t, tbl, order{1, "a", 1, "x"})
}
