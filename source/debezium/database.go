package debezium

import (
	"bytes"
	"fmt"
	"strconv"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/merge"
	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
)

// Database is the kind of database whose log position orders the events.
type Database string

// The databases that HoodieStreamer has a Debezium source for.
const (
	Postgres Database = "postgres"
	MySQL    Database = "mysql"
)

var mergeRules = map[Database]config.MergeRule{Postgres: config.PostgresDebezium, MySQL: config.MySQLDebezium}

func nullable(kind schema.Kind) *schema.Type { return &schema.Type{Kind: kind, Nullable: true} }

// copied is a member of an event's source block, and HoodieStreamer's column for it.
type copied struct {
	member, column string
	kind           schema.Kind
	orders         bool
}

var sourceBlocks = map[Database][]copied{
	Postgres: {
		{"name", "db_shard_source_partition", schema.String, false},
		{"schema", "db_schema_source_partition", schema.String, false},
		{"ts_ms", "_event_origin_ts_ms", schema.Long, false},
		{"txId", "_event_tx_id", schema.Long, false},
		{"lsn", "_event_lsn", schema.Long, true},
		{"xmin", "_event_xmin", schema.Long, false},
	},
	MySQL: {
		{"name", "db_shard_source_partition", schema.String, false},
		{"ts_ms", "_event_origin_ts_ms", schema.Long, false},
		{"file", "_event_bin_file", schema.String, true},
		{"pos", "_event_pos", schema.Long, true},
		{"row", "_event_row", schema.Int, false},
	},
}

// Where MySQL's position is in its source block.
const binlogFile, binlogPos = 2, 3

// added returns the columns that come before and after the table's own.
func (db Database) added() (leading, trailing []schema.Field) {
	if db == "" {
		return nil, []schema.Field{{Name: source.DeletedField, Type: &schema.Type{Kind: schema.Boolean}}}
	}
	leading = []schema.Field{
		{Name: meta.ChangeOperation, Type: nullable(schema.String)},
		{Name: "_upstream_event_processed_ts_ms", Type: nullable(schema.Long)},
	}
	for _, c := range sourceBlocks[db] {
		leading = append(leading, schema.Field{Name: c.column, Type: nullable(c.kind)})
	}
	if db == MySQL {
		trailing = []schema.Field{{Name: merge.BinlogPosition, Type: nullable(schema.String)}}
	}
	return leading, trailing
}

// sourceBlock returns the type of the members that are copied.
func (db Database) sourceBlock() *schema.Type {
	block := &schema.Type{Kind: schema.Struct}
	for _, c := range sourceBlocks[db] {
		block.Fields = append(block.Fields, schema.Field{Name: c.member, Type: nullable(c.kind)})
	}
	return block
}

// stamper fills the added columns.
type stamper struct {
	database          Database
	block             []copied
	leading, trailing []*column.Vector
	text              []byte
}

func (s *stamper) stamp(op byte, e *event, block mapping) error {
	if s.database == "" {
		column.Push(s.trailing[0], op == opDelete)
		return nil
	}
	s.text = append(s.text[:0], op)
	s.leading[0].PushBytes(s.text)
	if e.timed {
		column.Push(s.leading[1], e.time)
	} else {
		s.leading[1].AppendNulls(1)
	}
	if e.source.cols == nil {
		return fmt.Errorf("the event has no source block, which orders %s's changes: use the format debezium-json", s.database)
	}
	members := s.leading[2:]
	if err := block.appendImage(members, e.source); err != nil {
		return fmt.Errorf("source: %w", err)
	}
	if err := s.requirePosition(op, members); err != nil || s.database != MySQL {
		return err
	}
	last := members[binlogFile].Len - 1
	file := members[binlogFile].At(last)
	s.text = append(append(s.text[:0], file[bytes.LastIndexByte(file, '.')+1:]...), '.')
	s.text = strconv.AppendInt(s.text, members[binlogPos].Int(last), 10)
	return s.trailing[0].AppendBytes(s.text)
}

// requirePosition gives the least position to a snapshot's row that has none, so that any change beats it.
func (s *stamper) requirePosition(op byte, members []*column.Vector) error {
	for i, c := range s.block {
		v := members[i]
		if !c.orders || !v.IsNull(v.Len-1) {
			continue
		}
		if op != opRead {
			return fmt.Errorf("the event has no source.%s, which orders %s's changes", c.member, s.database)
		}
		if v.Truncate(v.Len - 1); c.kind == schema.String {
			v.PushBytes(nil)
		} else {
			column.Push(v, int64(0))
		}
	}
	return nil
}
