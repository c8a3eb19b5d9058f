//go:build interop

package interop_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/hudi-go/hudi/internal/logfile"
	"github.com/hudi-go/hudi/interop/spark"
	"github.com/hudi-go/hudi/reader"
	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

func morBlockWith(key logfile.HeaderKey) func(logfile.Block) bool {
	return func(b logfile.Block) bool { return b.Header[key] != "" }
}

// morForgetKeys empties the INMEMORY index, which all the tables of a JVM share.
func morForgetKeys(m *morTable) {
	m.sparkMust(m.spark().Python(`jvm.org.apache.hudi.index.inmemory.HoodieInMemoryHashIndex.clear()`, nil, nil))
}

// Spark makes each shape of table. We read it, write to it and compact it.
func TestMorShapesOfSpark(t *testing.T) {
	const recordPositions logfile.HeaderKey = 5
	for _, c := range []struct {
		name    string
		from    int // the table versions that have it
		to      int
		options morOptions
		// finish follows an insert and an update, and checks that the table has the shape.
		finish func(*svcTable)
	}{
		{"record positions", 8, 9, nil, func(s *svcTable) {
			s.deleteOldest(s.them)
			s.requireBlock("record positions", morBlockWith(recordPositions))
		}},
		{"Parquet blocks", 6, 9, morOptions{"hoodie.logfile.data.block.format": "parquet"}, func(s *svcTable) {
			s.requireBlock("a Parquet block", morBlockOf(logfile.ParquetData))
		}},
		{"rollback blocks", 6, 6, nil, func(s *svcTable) {
			s.them.die(s.changes()...)
			s.deleteOldest(s.them)
			s.passRollback()
			s.requireBlock("a rollback block", morBlockOf(logfile.Command))
		}},
		{"log compaction", 6, 9, nil, func(s *svcTable) {
			s.deleteOldest(s.them)
			s.write(s.them, "upsert", []spark.Row{s.row(1), s.row(2)})
			morCompactLogs(s.morTable)
			s.requireBlock("a compacted block", morBlockWith(logfile.CompactedTimes))
		}},
		{"pending compaction", 6, 9, nil, func(s *svcTable) {
			plan := s.them.scheduleCompaction()
			s.change(s.them)
			s.check("the compaction is pending")
			s.serve(timeline.Compaction, func() { s.us.executeCompaction(plan) })
		}},
		{"log-only groups", 6, 9, morOptions{"hoodie.index.type": "INMEMORY"}, func(s *svcTable) {
			s.deleteOldest(s.them)
			morForgetKeys(s.morTable)
			if slices.ContainsFunc(s.slices(), func(slice reader.FileSlice) bool { return slice.HasBase() }) {
				s.Fatal("a file group has a base file")
			}
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, release := range morReleases {
				if release.version < c.from || release.version > c.to {
					continue
				}
				t.Run(release.name, func(t *testing.T) {
					s := svcTableOn(morLeaveToSpark(t, release, table.SchemaOf[svcRow](), c.options))
					s.write(s.them, "upsert", s.newRows(6))
					s.configure(morManual)
					s.write(s.them, "upsert", []spark.Row{s.row(0), s.row(1), s.row(4)})
					c.finish(s)
					s.check("Spark made the shape")
					s.change(s.us)
					s.check("we wrote to it")
					s.compact(s.us)
					s.check("we compacted it")
				})
			}
		})
	}
}

func morCompactLogs(m *morTable) {
	m.Helper()
	written := "written.getCommitMetadata().get()"
	if m.release.version >= 9 {
		written = "written"
	}
	m.sparkClient(fmt.Sprintf(`
instant = client.scheduleLogCompaction(nothing).get()
written = client.logCompact(instant)
client.commitLogCompaction(instant, %s, nothing)`, written),
		morOptions{"hoodie.log.compaction.enable": "true", "hoodie.log.compaction.blocks.threshold": "1"})
}

func TestMorPartialBlocksOfMergeInto(t *testing.T) {
	morEachRelease(t, 8, func(t *testing.T, release morRelease) {
		m, sql := morCreateBySQL(t, release, `id BIGINT, rev BIGINT, a STRING, b STRING`)
		merge := func(ids string, rev int, column, value string) string {
			return fmt.Sprintf(`MERGE INTO $table t USING (SELECT explode(array(%s)) id, %dL rev, CAST(%s AS STRING) v) s ON t.id = s.id
				WHEN MATCHED THEN UPDATE SET t.rev = s.rev, t.%s = s.v`, ids, rev, value, column)
		}
		sql(`INSERT INTO $table SELECT id, 1, 'a', 'b' FROM range(1, 6)`,
			merge("1L, 2L, 3L, 4L", 2, "a", "'x'"), merge("2L", 3, "b", "'y'"), merge("3L", 3, "b", "NULL"))
		m.requireBlock("a partial block", morBlockWith(logfile.IsPartial))
		r := func(id, rev int, a, b any) spark.Row { return spark.Row{"id": id, "rev": rev, "a": a, "b": b} }
		want := []spark.Row{r(1, 2, "x", "b"), r(2, 3, "x", "y"), r(3, 3, "x", nil), r(4, 2, "x", "b"), r(5, 1, "a", "b")}
		m.expect(want...)

		svcCompact(m, svcGo{m})
		m.expect(want...)

		sql(merge("4L, 5L", 4, "b", "'z'"))
		want[3], want[4] = r(4, 5, "whole", nil), r(5, 4, "a", "z")
		m.upsert(want[3])
		m.expect(want...)
	})
}

// Flink's changelog mode marks each row with its operation, and logs deletes as
// rows. Spark does so only through its write client, and only Hudi 1.1 reads them rightly.
func TestMorOperationColumn(t *testing.T) {
	const script = `
model, avro = hudi.common.model, jvm.org.apache.avro
row_schema = avro.Schema.Parser().parse(client.getConfig().getSchema())
records = jvm.java.util.ArrayList()
for id, operation in %s:
    text = '{"id": %%d, "rev": 100, "note": "%%s", "part": "p0"}' %% (id, operation)
    row = avro.generic.GenericDatumReader(row_schema).read(None, avro.io.DecoderFactory.get().jsonDecoder(row_schema, text))
    payload = model.DefaultHoodieRecordPayload(row, 0)
    records.add(model.HoodieAvroRecord(model.HoodieKey(str(id), "p0"), payload, model.HoodieOperation.fromName(operation)))
instant = client.startCommit()
assert client.commit(instant, client.upsert(spark._jsc.parallelize(records, 1), instant))
`
	release := morReleases[len(morReleases)-1]
	s := svcTableOn(morLeaveToSpark(t, release, table.SchemaOf[svcRow](), morOptions{"hoodie.allow.operation.metadata.field": "true"}))
	s.write(s.them, "upsert", s.newRows(8))
	s.sparkClient(fmt.Sprintf(script, `[(0, "U"), (2, "D"), (4, "-U")]`), nil)
	s.requireBlock("rows", morBlockOf(logfile.AvroData))
	s.model[0] = spark.Row{"id": 0, "rev": 100, "note": "U", "part": "p0"}
	delete(s.model, 2)
	delete(s.model, 4)
	s.check("the log has an update, a delete and a retraction")

	if _, err := s.ours().Upsert(t.Context(), table.Maps(s.changes())); !errors.Is(err, table.ErrUnsupported) {
		t.Errorf("a write that would not fill the column gave %v, want ErrUnsupported", err)
	}
}
