package decode_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/linkedin/goavro/v2"

	"github.com/hudi-go/hudi/internal/decode"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/rows"
)

func avroOf(content string) decode.Source { return decode.Avro(file("a.avro", content)) }

// container writes a file with a block for each slice of records.
func container(fields, compression string, blocks ...[]any) string {
	var out bytes.Buffer
	w := must(goavro.NewOCFWriter(goavro.OCFConfig{
		W: &out, CompressionName: compression, Schema: `{"type":"record","name":"r","fields":[` + fields + `]}`,
	}))
	for _, records := range blocks {
		if err := w.Append(records); err != nil {
			panic(err)
		}
	}
	return out.String()
}

func avroColumn(typeJSON string) decode.Source {
	return avroOf(container(`{"name":"n","type":`+typeJSON+`}`, "null"))
}

const idAndName = `{"name":"NAME","type":"string"},{"name":"_hoodie_record_key","type":"string"},{"name":"id","type":"int"}`

func record(id int) []any {
	return []any{map[string]any{"id": id, "NAME": "a", "_hoodie_record_key": ""}}
}

// avroSamples hold the same two records under each compression.
func avroSamples() (samples []string) {
	for _, compression := range []string{"null", "deflate", "snappy"} {
		samples = append(samples, container(idAndName, compression, record(1), record(2)))
	}
	// goavro has no zstandard, so that file is put together here.
	header := strings.Replace(container(idAndName, "deflate"), "\x0edeflate", "\x12zstandard", 1)
	data := must(zstd.NewWriter(nil)).EncodeAll([]byte("\x02a\x00\x02\x02a\x00\x04"), nil)
	sizes := binary.AppendVarint([]byte{4}, int64(len(data)))
	return append(samples, header+string(sizes)+string(data)+header[len(header)-16:])
}

func TestAvro(t *testing.T) {
	for _, content := range avroSamples() {
		expectRows(t, avroOf(content), wantTable, "id=1 name=\"a\"\nid=2 name=\"a\"")
		expectSchema(t, "NAME: string, id: int", avroOf(content))
		for _, damaged := range []string{content[:len(content)-1], content[:len(content)-16] + strings.Repeat("x", 16), content[1:]} {
			if _, err := inputs(avroOf(damaged), wantTable); !errors.Is(err, errs.Corrupt) {
				t.Errorf("a damaged file gave %v", err)
			}
		}
	}
	unknown := strings.Replace(container(idAndName, "null"), "\x08null", "\x04xz", 1)
	if _, err := inputs(avroOf(unknown), wantTable); !errors.Is(err, errs.Unsupported) {
		t.Errorf("an unknown compression gave %v", err)
	}
}

func TestAvroNamesTheRecord(t *testing.T) {
	good := make([]any, rows.ChunkRows)
	for i := range good {
		good[i] = map[string]any{"day": "2024-01-31"}
	}
	content := container(`{"name":"day","type":"string"}`, "snappy", good, []any{good[0], map[string]any{"day": "soon"}})
	expectRowError(t, avroOf(content), fmt.Sprintf(`a.avro record %d, field "day"`, rows.ChunkRows+2))
}

func FuzzAvro(f *testing.F) {
	for _, content := range avroSamples() {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) { checkRows(t, avroOf(content)) })
}
