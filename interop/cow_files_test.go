//go:build interop

package interop_test

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/interop/spark"
)

// cowArrowScript reads with one of the readers that give Arrow, and gives rows in the form of Spark's.
const cowArrowScript = `
import base64, datetime, decimal, json, math
import duckdb, hudi, pyarrow, pyarrow.parquet

def plain(value, kind):
    if value is None:
        return None
    if pyarrow.types.is_struct(kind):
        return {f.name: plain(value[f.name], f.type) for f in kind}
    if pyarrow.types.is_map(kind):
        return {key: plain(member, kind.item_type) for key, member in value}
    if isinstance(value, list):
        return [plain(element, kind.value_type) for element in value]
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    if isinstance(value, decimal.Decimal):
        return format(value, "f")
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, datetime.datetime):
        return value.replace(tzinfo=None).isoformat(timespec="microseconds").rstrip("0").rstrip(".") + "Z"
    return value.isoformat() if isinstance(value, datetime.date) else value

def read_with_pyarrow(path):
    file = pyarrow.parquet.ParquetFile(path, page_checksum_verification=True)
    enums = {column.path for column in file.schema if column.converted_type == "ENUM"}  # which it gives as bytes
    kinds = [f.with_type(pyarrow.string()) if f.name in enums else f for f in file.schema_arrow]
    return file.read().cast(pyarrow.schema(kinds)).to_batches()

readers = {
    "hudi-rs": lambda path: hudi.HudiTableBuilder.from_base_uri(path).build().read(),
    "PyArrow": read_with_pyarrow,
    "DuckDB": lambda path: duckdb.execute("FROM read_parquet(?, hive_partitioning = false)", [path]).to_arrow_table().to_batches(),
}
batches = [batch for path in args["paths"] for batch in readers[args["reader"]](path)]
result = [plain(row, pyarrow.struct(batch.schema)) for batch in batches for row in batch.to_pylist()]
`

func (c *cowTable) readWith(reader string, paths ...string) (rows []spark.Row) {
	c.t.Helper()
	c.must(c.spark().Python(cowArrowScript, map[string]any{"reader": reader, "paths": paths}, &rows))
	return rows
}

func TestCOWHudiRSReadsOurTable(t *testing.T) {
	w, _ := cowHistory(t, cowV8)
	w.same("hudi-rs's snapshot", w.readWith("hudi-rs", w.path), w.rows())
}

// Every file belongs to the snapshot of the commit that wrote it, so this reads them all.
func TestCOWParquetReadersReadOurFiles(t *testing.T) {
	w, moments := cowHistory(t, cowV8)
	for _, reader := range []string{"PyArrow", "DuckDB"} {
		live := map[string]string{} // paths by file group
		for i, moment := range moments {
			for _, file := range moment.Written {
				live[file.FileID] = filepath.Join(w.path, file.Path)
			}
			got := w.readWith(reader, slices.Collect(maps.Values(live))...)
			w.same(fmt.Sprintf("%s's reading of commit %d", reader, i), got, slices.Collect(maps.Values(moment.model)))
		}
	}
}

// Flink's reader knows less of Parquet than Spark's does.
func TestCOWFilesAreSafeForFlink(t *testing.T) {
	w, _ := cowHistory(t, cowV8)
	var empty, mostGroups, mostPages int
	for _, path := range w.files(".parquet") {
		content := testkit.Must(os.ReadFile(path))
		footer := testkit.Must(pq.OpenFile(bytes.NewReader(content), int64(len(content)))).Metadata()
		for _, element := range footer.Schema {
			if fault := cowUnsafeType(element); fault != "" {
				t.Errorf("%s: %s is %s", path, element.Name, fault)
			}
		}
		if mostGroups = max(mostGroups, len(footer.RowGroups)); footer.NumRows == 0 {
			empty++
		}
		for _, group := range footer.RowGroups {
			if group.NumRows == 0 {
				t.Errorf("%s has an empty row group", path)
			}
			for _, chunk := range group.Columns {
				pages := cowPages(t, content, chunk.MetaData)
				mostPages = max(mostPages, len(pages))
				for _, page := range pages {
					if fault := cowUnsafePage(page); fault != "" {
						t.Fatalf("%s: a page of %v has %s", path, chunk.MetaData.PathInSchema, fault)
					}
				}
			}
		}
	}
	// The other tests rely on the history having these shapes.
	if empty == 0 || mostGroups < 3 || mostPages < 3 {
		t.Errorf("the history has %d empty files, and at most %d row groups a file and %d pages a chunk", empty, mostGroups, mostPages)
	}
}

func cowPages(t *testing.T, file []byte, chunk format.ColumnMetaData) (pages []format.PageHeader) {
	t.Helper()
	start := cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset)
	for rest := bytes.NewBuffer(file[start : start+chunk.TotalCompressedSize]); rest.Len() > 0; {
		var page format.PageHeader
		if err := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(rest)).Decode(&page); err != nil {
			t.Fatal(err)
		}
		rest.Next(int(page.CompressedPageSize))
		pages = append(pages, page)
	}
	return pages
}

func cowUnsafeType(e format.SchemaElement) string {
	switch logical := e.LogicalType.Value.(type) {
	case *format.DecimalType:
		if e.Type.V != format.FixedLenByteArray {
			return "a decimal of type " + e.Type.V.String()
		}
	case *format.TimestampType:
		_, isMillis := logical.Unit.Value.(*format.MilliSeconds)
		if e.Type.V != format.Int64 || isMillis != strings.HasPrefix(e.Name, "millis") {
			return "not an INT64 in the schema's unit"
		}
	}
	if e.Type.V == format.Int96 {
		return "an INT96"
	}
	return ""
}

func cowUnsafePage(page format.PageHeader) string {
	switch data := page.DataPageHeader.V; {
	case page.CRC == 0:
		return "no checksum for PyArrow to verify"
	case page.Type == format.DictionaryPage:
	case page.Type != format.DataPage:
		return "the type " + page.Type.String()
	case !slices.Contains([]format.Encoding{format.Plain, format.PlainDictionary, format.RLEDictionary}, data.Encoding): //nolint:staticcheck // v1 pages still use PLAIN_DICTIONARY
		return "the encoding " + data.Encoding.String()
	case data.DefinitionLevelEncoding != format.RLE || data.RepetitionLevelEncoding != format.RLE:
		return "levels that are not RLE"
	}
	return ""
}
