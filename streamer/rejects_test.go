package streamer_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/linkedin/goavro/v2"
	"github.com/parquet-go/parquet-go"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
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

// rejected is a row of the error table that prints as its place and its content.
type rejected streamer.BadRecord

func (r rejected) String() string {
	return "{" + r.Place + " " + *cmp.Or(r.Text, new("")) + string(r.Bytes) + "}"
}

func expectRejected(t *testing.T, s streamer.Streamer, want ...string) {
	t.Helper()
	if got := rowsOf[rejected](t, s.Errors); !slices.Equal(got, want) {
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

// encoded returns a file of orders, in blocks or row groups of one each.
func encoded(format string, ids ...int64) string {
	type row struct {
		ID     int64  `parquet:"id"`
		Status string `parquet:"status"`
		Day    string `parquet:"day"`
	}
	var file bytes.Buffer
	if format == "parquet" {
		w := parquet.NewGenericWriter[row](&file, parquet.MaxRowsPerRowGroup(1))
		for _, id := range ids {
			must(w.Write([]row{{id, "", "d"}}))
		}
		must(0, w.Close())
		return file.String()
	}
	w := must(goavro.NewOCFWriter(goavro.OCFConfig{W: &file, Schema: schema.Of[order]().Avro("order"), CompressionName: "snappy"}))
	for _, id := range ids {
		must(0, w.Append([]any{map[string]any{"id": id, "status": "", "day": "d"}}))
	}
	return file.String()
}

func TestADamagedFileIsOneBadRecordAndIsReadWholeOnceMended(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	must(w.Write([]byte("id,status,day\n1,\"\",d\n2,\"\",d\n")))
	must(0, w.Close())
	inAvro, inParquet := encoded("avro", 1, 2), encoded("parquet", 1, 2)
	spoilt := func(file string, at int) string { return file[:at] + "\xff\xff\xff\xff" + file[at+4:] }
	secondGroup := must(parquet.OpenFile(strings.NewReader(inParquet), int64(len(inParquet)))).Metadata().RowGroups[1].Columns[0].MetaData.DataPageOffset
	const checksumAndMarker = 20
	for name, versions := range map[string][2]string{
		"short.avro": {inAvro[:len(inAvro)-1], inAvro}, "block.avro": {spoilt(inAvro, len(inAvro)-checksumAndMarker), inAvro},
		"short.parquet": {inParquet[:len(inParquet)-1], inParquet}, "page.parquet": {spoilt(inParquet, int(secondGroup)), inParquet},
		"short.csv.gz": {zipped.String()[:zipped.Len()-1], zipped.String()},
		"open.json":    {`[{"id":1,"status":"","day":"d"}`, `{"id":1,"status":"","day":"d"} {"id":2,"status":"","day":"d"}`},
	} {
		for _, declared := range []source.SchemaProvider{nil, source.Fixed(schema.Of[order]())} {
			t.Run(name, func(t *testing.T) {
				s, root := filesOf()
				s.Operation, s.SourceSchema = timeline.OpInsert, declared
				land(t, root, name, versions[0])
				land(t, root, "sound.json", `{"id":3,"status":"","day":"d"}`)
				strict := s
				strict.Errors = storage.Location{}
				fails(t, strict, name)
				s.Source = &dfs.Source{Root: root}
				runTo(t, s, "{3  d}")
				expectRejected(t, s, "{"+name+" }")
				must(0, root.Delete(t.Context(), name))
				land(t, root, "mended-"+name, versions[1])
				runTo(t, s, "{1  d} {2  d} {3  d}")
			})
		}
	}
}

func TestAFileThatStorageCutsShortIsNotDamaged(t *testing.T) {
	s, root := filesOf()
	land(t, root, "a.avro", encoded("avro", 1))
	outage := true
	s.Source = &dfs.Source{Root: testkit.Intercept(root, func(call testkit.Call, run func() error) error {
		if outage && call.Op == "read" {
			return io.ErrUnexpectedEOF
		}
		return run()
	})}
	fails(t, s, "a.avro")
	outage = false
	runTo(t, s, "{1  d}")
}

func TestBadRecordsOfFilesLeaveTheirNeighbours(t *testing.T) {
	s, root := filesOf()
	s.SourceSchema = nil
	land(t, root, "first.json", "not JSON")
	strict := s
	strict.Errors = storage.Location{}
	fails(t, strict, "first.json line 1")
	must(0, s.Run(t.Context()))
	land(t, root, "a.csv", "id,status,day\n1,\"a\"b,d\n2,a,d\n3,\"a,d\n4,\"b\",d\n5,\xff,d\n6,a,d\n7,\"a,d\n8,a,d\n")
	land(t, root, "b.json", `{"id":9,"status":"a","day":"d"}`+"\n"+`{"id":"half`)
	runTo(t, s, "{2 a d} {6 a d} {9 a d}")
	expectRejected(t, s, `{a.csv line 2 1,"a"b,d}`, "{a.csv line 4 3,\"a,d\n4,\"b\",d}", "{a.csv line 6 5,\xff,d}", "{a.csv line 8 7,\"a,d\n8,a,d}",
		`{b.json line 2 {"id":"half}`, "{first.json line 1 not JSON}")
}

func TestATypedFilesRowThatDoesNotFitIsABadRecord(t *testing.T) {
	type narrow struct {
		ID  int32  `hudi:"id"`
		Day string `hudi:"day"`
	}
	for format, place := range map[string]string{"avro": "record", "parquet": "row"} {
		s, root := filesOf()
		s.SourceSchema = source.Fixed(schema.Of[narrow]())
		land(t, root, "a."+format, encoded(format, 1, 1<<40, 3))
		if must(0, s.Run(t.Context())); fmt.Sprint(rowsOf[narrow](t, s.Target)) != "[{1 d} {3 d}]" {
			t.Errorf("%s: the rows are %v", format, rowsOf[narrow](t, s.Target))
		}
		expectRejected(t, s, fmt.Sprintf(`{a.%s %s 2 {"id":1099511627776,"day":"d"}}`, format, place))
	}
}
