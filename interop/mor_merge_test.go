//go:build interop

package interop_test

import (
	"fmt"
	"testing"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/interop/spark"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/table"
)

// morRule is a merge rule, and a history that tells it from the others.
type morRule struct {
	rule    config.MergeRule
	payload string
	schema  *schema.Schema
	// The creator writes first, we write the middle, and the other side writes last.
	first, last []spark.Row
	middle      [][]spark.Row
	want        []spark.Row
	// excuse makes allowance for what a release gets wrong when it is Spark that logs the last rows.
	excuse func(*morTable)
}

func morRules() []morRule {
	type plain struct {
		ID  int64   `hudi:"id,key"`
		Rev int64   `hudi:"rev,ordering"`
		A   *string `hudi:"a"`
		B   *string `hudi:"b"`
	}
	type dms struct {
		ID  int64  `hudi:"id,key"`
		Rev int64  `hudi:"rev,ordering"`
		Op  string `hudi:"Op"`
	}
	type postgres struct {
		ID  int64   `hudi:"id,key"`
		LSN int64   `hudi:"_event_lsn,ordering"`
		Op  string  `hudi:"_change_operation_type"`
		A   *string `hudi:"a"`
	}
	type mysql struct {
		ID       int64  `hudi:"id,key"`
		Sequence string `hudi:"_event_seq,ordering"`
		File     string `hudi:"_event_bin_file"`
		Position int64  `hudi:"_event_pos"`
		Op       string `hudi:"_change_operation_type"`
	}
	type rows = []spark.Row
	r := func(id, rev int, a, b any) spark.Row { return spark.Row{"id": id, "rev": rev, "a": a, "b": b} }
	d := func(id, rev int, op string) spark.Row { return spark.Row{"id": id, "rev": rev, "Op": op} }
	p := func(id, lsn int, op, a string) spark.Row {
		return spark.Row{"id": id, "_event_lsn": lsn, "_change_operation_type": op, "a": a}
	}
	my := func(id, file, position int, op string) spark.Row {
		return spark.Row{
			"id": id, "_event_seq": fmt.Sprintf("%06d.%d", file, position), "_change_operation_type": op,
			"_event_bin_file": fmt.Sprintf("binlog.%06d", file), "_event_pos": position,
		}
	}
	const toast = "__debezium_unavailable_value"
	three := rows{r(1, 5, "a", "b"), r(2, 5, "a", "b"), r(3, 5, "a", "b")}
	return []morRule{{
		rule: config.CommitTime, payload: "OverwriteWithLatestAvroPayload", schema: table.SchemaOf[plain](),
		first: append(rows{r(4, 5, "a", "b")}, three...),
		middle: []rows{
			{r(1, 4, "x", nil), r(3, 6, "x", nil)}, {r(1, 3, nil, "y")},
			{{"id": 4, "rev": 4, "_hoodie_is_deleted": true}}, {r(4, 2, "back", nil)},
		},
		last: rows{r(2, 1, "z", nil), r(3, 7, nil, "z")},
		want: rows{r(1, 3, nil, "y"), r(2, 1, "z", nil), r(3, 7, nil, "z"), r(4, 2, "back", nil)},
	}, {
		rule: config.PartialUpdate, payload: "PartialUpdateAvroPayload", schema: table.SchemaOf[plain](),
		first:  rows{r(1, 5, "a", "b"), r(2, 5, "a", nil), r(3, 5, "a", "b")},
		middle: []rows{{r(1, 6, "x", nil), r(3, 6, "x", nil)}, {r(1, 7, nil, nil)}},
		last:   rows{r(2, 1, "z", "z"), r(3, 7, nil, "z")},
		want:   rows{r(1, 7, "x", "b"), r(2, 5, "a", "z"), r(3, 7, "x", "z")},
		// When a late row fills a null, version 9 alone keeps the old commit time, and so hides the change from incremental reads.
		excuse: func(m *morTable) { m.commitTimesDiffer = m.release.version == 9 },
	}, {
		rule: config.OverwriteNonDefaults, payload: "OverwriteNonDefaultsWithLatestAvroPayload", schema: table.SchemaOf[plain](),
		first:  three,
		middle: []rows{{r(1, 4, "x", nil), r(3, 6, "x", nil)}, {r(1, 3, nil, "y")}},
		last:   rows{r(2, 1, "z", nil)},
		want:   rows{r(1, 3, "x", "y"), r(2, 1, "z", "b"), r(3, 6, "x", "b")},
	}, {
		rule: config.DMS, payload: "AWSDmsAvroPayload", schema: table.SchemaOf[dms](),
		first:  rows{d(1, 5, "I"), d(2, 5, "I"), d(3, 5, "I"), d(4, 5, "I"), d(5, 5, "I")},
		middle: []rows{{d(1, 4, "U"), d(2, 4, "D"), d(3, 6, "D")}, {d(3, 2, "I")}},
		last:   rows{d(4, 6, "D"), d(5, 6, "U")},
		want:   rows{d(1, 4, "U"), d(3, 2, "I"), d(5, 6, "U")},
	}, {
		rule: config.PostgresDebezium, payload: "debezium.PostgresDebeziumAvroPayload", schema: table.SchemaOf[postgres](),
		first:  rows{p(1, 5, "c", "a"), p(2, 5, "c", "a"), p(3, 5, "c", "a"), p(4, 5, "c", "a"), p(5, 5, "c", "a")},
		middle: []rows{{p(1, 6, "u", "x"), p(2, 6, "d", "a"), p(3, 4, "u", "late")}, {p(1, 7, "u", toast), p(3, 3, "d", "late")}},
		last:   rows{p(4, 8, "u", toast), p(5, 8, "d", "a")},
		want:   rows{p(1, 7, "u", "x"), p(3, 5, "c", "a"), p(4, 8, "u", "a")},
		// Before version 9, Hudi 1.1.1 shows a logged placeholder as the value, also in tables that only Spark has written.
		excuse: func(m *morTable) {
			if m.release.version < 9 {
				m.misreadBy = "1.1.1"
			}
		},
	}, {
		// As text, position 100 would sort before 99.
		rule: config.MySQLDebezium, payload: "debezium.MySqlDebeziumAvroPayload", schema: table.SchemaOf[mysql](),
		first:  rows{my(1, 2, 50, "c"), my(2, 2, 50, "c"), my(3, 2, 50, "c"), my(4, 2, 99, "c"), my(5, 2, 50, "c")},
		middle: []rows{{my(1, 2, 99, "u"), my(2, 3, 4, "d"), my(3, 1, 900, "u")}, {my(1, 2, 100, "u")}},
		last:   rows{my(4, 2, 100, "u"), my(5, 3, 7, "d")},
		want:   rows{my(1, 2, 100, "u"), my(3, 2, 50, "c"), my(4, 2, 100, "u")},
	}}
}

func TestMorMergeRules(t *testing.T) {
	for _, c := range morRules() {
		t.Run(string(c.rule), func(t *testing.T) {
			morEachRelease(t, 6, func(t *testing.T, release morRelease) {
				t.Run("ours", func(t *testing.T) {
					m := morCreate(t, release, table.Config{Schema: c.schema, Merge: c.rule})
					if c.excuse != nil {
						c.excuse(m)
					}
					c.play(m, svcGo{m}, svcSpark{m})
				})
				t.Run("Spark's", func(t *testing.T) {
					m := morLeaveToSpark(t, release, c.schema, morOptions{morWrite + "payload.class": "org.apache.hudi.common.model." + c.payload})
					c.play(m, svcSpark{m}, svcGo{m})
				})
			})
		})
	}
}

func (c morRule) play(m *morTable, creator, other svcEngine) {
	creator.write("upsert", c.first...)
	if got := m.ours().Config().Merge; got != c.rule {
		m.Errorf("the table's rule reads as %q", got)
	}
	for _, rows := range c.middle {
		m.upsert(rows...)
	}
	other.write("upsert", c.last...)
	m.expectEverywhere(c.want...)
	svcCompact(m, other)
	m.expect(c.want...)
}
