package logfile

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/schema"
)

// The fields of a change log's records that follow the operation.
const (
	CDCKey    = "record_key"
	CDCBefore = "before"
	CDCAfter  = "after"
)

// Changes is the rows of a change log block, which all have one operation.
type Changes struct {
	Op   string
	Keys *column.Vector
	// Before and After have the table's fields, without the meta columns. Either may be nil.
	Before, After []*column.Vector
}

// CDCBlock returns a change log block of a table that has the given Avro schema.
func CDCBlock(mode config.CDCMode, instant, schemaText string, c Changes) (*Block, error) {
	var record struct{ Name, Namespace string }
	if err := json.Unmarshal([]byte(schemaText), &record); err != nil {
		return nil, err
	}
	if record.Namespace != "" && !strings.Contains(record.Name, ".") {
		record.Name = record.Namespace + "." + record.Name
	}
	field := func(name, avroType string) string {
		return fmt.Sprintf(`{"name":%q,"type":["null",%s],"default":null}`, name, avroType)
	}
	n := c.Keys.Len
	image := func(fields []*column.Vector) *column.Vector {
		if fields == nil {
			return nil
		}
		return &column.Vector{Type: &schema.Type{Kind: schema.Struct}, Len: n, Children: fields}
	}
	const text = `"string"`
	name, op := "CDC", column.Repeat(c.Keys.Type, c.Op, n)
	fields, cols := []string{field("op", text), field(CDCKey, text), field(CDCBefore, schemaText)}, []*column.Vector{op, c.Keys, image(c.Before)}
	switch mode {
	case config.CDCKeyOnly:
		name, fields, cols = "Record", []string{`{"name":"op","type":["string","null"]}`, `{"name":"record_key","type":["string","null"]}`}, cols[:2]
	case config.CDCBeforeAfter:
		fields[1], cols[1] = field("ts_ms", text), column.Repeat(c.Keys.Type, instant, n)
		fields, cols = append(fields, field(CDCAfter, fmt.Sprintf("%q", record.Name))), append(cols, image(c.After))
	}
	block, err := AvroBlock(instant, fmt.Sprintf(`{"type":"record","name":%q,"fields":[%s]}`, name, strings.Join(fields, ",")), &column.Batch{Len: n, Cols: cols})
	if err == nil {
		block.Type = CDCData
	}
	return block, err
}
