package timeline_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"gocloud.dev/blob/memblob"

	"github.com/hudi-go/hudi/internal/avrometa"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/logfile"
	"github.com/hudi-go/hudi/internal/lsm"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/storage"
	"github.com/hudi-go/hudi/timeline"
)

// fill gives every field of a record a value, and every list and map an element.
func fill(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				fill(value)
			}
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case reflect.Map:
		value := reflect.New(v.Type().Elem()).Elem()
		fill(value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(reflect.ValueOf("p"), value)
	case reflect.String:
		if v.SetString("1"); v.Type() == reflect.TypeFor[timeline.Action]() {
			v.SetString(string(timeline.Commit))
		}
	case reflect.Int32, reflect.Int64:
		v.SetInt(1)
	}
}

func filled[T any]() (record *T) {
	fill(reflect.ValueOf(&record).Elem())
	return record
}

// kind is one type of record.
type kind struct {
	sample []byte
	read   func(context.Context, *timeline.Timeline) (any, error) // from the first instant
}

func kindOf[T timeline.Record]() kind {
	return kind{testkit.Must(avrometa.Marshal(filled[T]())), func(ctx context.Context, t *timeline.Timeline) (any, error) {
		return timeline.Read[T](ctx, t, t.Instants()[0])
	}}
}

var kinds = []kind{
	kindOf[timeline.CommitMetadata](), kindOf[timeline.RequestedReplaceMetadata](), kindOf[timeline.CompactionPlan](),
	kindOf[timeline.CleanerPlan](), kindOf[timeline.CleanMetadata](), kindOf[timeline.RollbackPlan](), kindOf[timeline.RollbackMetadata](),
	kindOf[timeline.SavepointMetadata](), kindOf[timeline.RestorePlan](), kindOf[timeline.RestoreMetadata](),
}

func isCorrupt(err error, name string) bool {
	return errors.Is(err, errs.Corrupt) && strings.Contains(err.Error(), name)
}

func TestNoFlippedBitChangesOurRecord(t *testing.T) {
	k := kindOf[timeline.SavepointMetadata]()
	want := testkit.Must(k.read(t.Context(), load(t, k.sample, "1_2.savepoint")))
	for at := range k.sample {
		damaged := bytes.Clone(k.sample)
		damaged[at] ^= 1 << (at % 8)
		if got, err := k.read(t.Context(), load(t, damaged, "1_2.savepoint")); !isCorrupt(err, "timeline/1_2.savepoint") && !reflect.DeepEqual(got, want) {
			t.Fatalf("byte %d: got %v, %v", at, got, err)
		}
	}
}

// container returns an Avro file of one record, as Java writes it.
func container(schemaText string, datum []byte) []byte {
	sized := func(data []byte) []byte { return append(binary.AppendVarint(nil, int64(len(data))), data...) }
	marker := make([]byte, 16)
	return slices.Concat([]byte("Obj\x01\x02\x16avro.schema"), sized([]byte(schemaText)), []byte{0}, marker, []byte{2}, sized(datum), marker)
}

func TestACountInsideASizedListIsNotAllocated(t *testing.T) {
	const lists = `{"type":"record","name":"r","fields":[{"name":"a","type":{"type":"array","items":{"type":"array","items":"int"}}}]}`
	inner := binary.AppendVarint(nil, 1<<24)
	listed := load(t, container(lists, slices.Concat([]byte{1, byte(2 * len(inner))}, inner, []byte{0})), "1_2.commit")
	var err error
	if allocated := testkit.Allocated(func() { _, err = kinds[0].read(t.Context(), listed) }); !isCorrupt(err, "1_2.commit") || allocated > 1<<24 {
		t.Errorf("%d bytes were allocated, for %v", allocated, err)
	}
}

func addRecord[T timeline.Record](f *testing.F, kind uint8, name string) {
	f.Add(kind, name, avrometa.Schema(reflect.TypeFor[T]()), testkit.Must(avrometa.Datum(filled[T]())))
}

// FuzzRecords takes its bytes as a whole file or, given a schema, as the record of a file that has no checksum.
func FuzzRecords(f *testing.F) {
	addRecord[timeline.CommitMetadata](f, 0, "20240131150405000_20240131150406000.deltacommit")
	addRecord[timeline.RequestedReplaceMetadata](f, 1, "20240131150405.clustering.requested")
	addRecord[timeline.CompactionPlan](f, 2, "3.compaction.inflight")
	addRecord[timeline.CleanerPlan](f, 3, "3.inflight")
	addRecord[timeline.CleanMetadata](f, 4, "3.clean")
	addRecord[timeline.RollbackPlan](f, 5, "")
	addRecord[timeline.RollbackMetadata](f, 6, "")
	addRecord[timeline.SavepointMetadata](f, 7, "")
	addRecord[timeline.RestorePlan](f, 8, "")
	addRecord[timeline.RestoreMetadata](f, 9, "")
	f.Add(uint8(8), "", "", bytes.Replace(kinds[8].sample, []byte("hudi-go.crc32"), []byte("no-checksum.."), 1))
	f.Add(uint8(0), "", "", testkit.Must(filled[timeline.CommitMetadata]().Encode(timeline.ReplaceCommit, timeline.Layout{Legacy: true})))
	f.Fuzz(func(t *testing.T, kind uint8, name, schemaText string, content []byte) {
		if schemaText != "" {
			content = container(schemaText, content)
		}
		if _, err := kinds[int(kind)%len(kinds)].read(t.Context(), load(t, content, "1_2.commit")); err != nil && !isCorrupt(err, "timeline/1_2.commit") {
			t.Fatal(err)
		}
		listed := testkit.Must(timeline.Load(t.Context(), storage.Location{Driver: files{names: []string{name}}}, timeline.Layout{}, nil, true))
		for _, instant := range listed.Instants() {
			again := load(t, nil, instant.FileName()).Instants()
			if _, _ = timeline.ParseTime(instant.Time, time.UTC); len(again) != 1 || again[0] != instant {
				t.Errorf("%q is read as %v, whose own name is read as %v", name, instant, again)
			}
		}
	})
}

// files lists names that a real storage might refuse.
type files struct {
	storage.Driver
	names []string
}

func (f files) List(context.Context, string, storage.ListOptions) (entries []storage.Entry, _ error) {
	for _, name := range f.names {
		entries = append(entries, storage.Entry{Key: name[:min(len(name), 255)]})
	}
	return entries, nil
}

// FuzzHistory covers both archives: the version file, manifest and Parquet file of version 8, and the log file of version 6.
func FuzzHistory(f *testing.F) {
	const dir, parquetName, logName = "history", "10_20_0.parquet", ".commits_.archive.1_1-0-1"
	seed := storage.In(memblob.OpenBucket(nil), "")
	commit := testkit.Must(filled[timeline.CommitMetadata]().Encode(timeline.Commit, timeline.Layout{Legacy: true}))
	testkit.Must(0, testkit.Must(lsm.Load(f.Context(), seed, dir)).Append(f.Context(), []lsm.Entry{
		{Time: new("10"), Completed: new("11"), Action: new("commit"), Metadata: commit}, {Time: new("20"), Action: new("clean")},
	}, func(context.Context) error { return nil }))
	manifest := testkit.Must(seed.Read(f.Context(), dir+"/manifest_1"))
	f.Add([]byte("1"), manifest, testkit.Must(seed.Read(f.Context(), dir+"/"+parquetName)), false)
	f.Add([]byte(""), manifest, testkit.Must(seed.Read(f.Context(), dir+"/"+parquetName)), false)
	type entry struct {
		Time   string `json:"commitTime"`
		Action string `json:"actionType"`
		State  string `json:"actionState"`
	}
	datum := testkit.Must(avrometa.Datum(&entry{"10", "commit", "COMPLETED"}))
	f.Add([]byte{}, []byte{}, logfile.DatumBlock(avrometa.Schema(reflect.TypeFor[entry]()), [][]byte{datum, datum}).Append(nil), true)
	f.Fuzz(func(t *testing.T, version, manifest, content []byte, legacy bool) {
		ctx, loc := t.Context(), storage.In(memblob.OpenBucket(&memblob.Options{NoMD5: true}), "")
		for name, data := range map[string][]byte{"_version_": version, "manifest_1": manifest, parquetName: content, logName: content, "30_31.commit": nil} {
			testkit.Must(0, loc.Put(ctx, dir+"/"+name, data, storage.PutOptions{}))
		}
		check := func(_ any, err error) {
			if err != nil && !isCorrupt(err, dir) && !errors.Is(err, errs.Unsupported) && !errors.Is(err, errs.NotFound) {
				t.Fatal(err)
			}
		}
		listed := testkit.Must(timeline.Load(ctx, loc, timeline.Layout{Dir: dir, HistoryDir: dir, Legacy: legacy}, nil, true))
		check(listed.History(ctx, "10"))
		check(listed.CompletionOf(ctx, "10"))
		check(listed.Metadata(ctx, timeline.Instant{Time: "10", Completed: "11", Action: timeline.Commit, State: timeline.Completed}))
	})
}
