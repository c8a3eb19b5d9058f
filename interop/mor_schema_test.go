//go:build interop

package interop_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/hudi-go/hudi/internal/logfile"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/interop/spark"
	"github.com/hudi-go/hudi/table"
)

// sparkSet changes a setting of the shared session until the test ends.
func (m *morTable) sparkSet(settings morOptions) {
	m.Helper()
	session := m.spark()
	for key, value := range settings {
		m.sparkMust(session.Python(`spark.conf.set(*args)`, []string{key, value}, nil))
		m.Cleanup(func() { m.must(session.Python(`spark.conf.unset(args)`, key, nil)) })
	}
}

var morTableNames atomic.Int64

// morCreateBySQL has Spark create a table with the key id and the ordering field rev.
// It returns a function that runs statements, in which $table is the table's name.
func morCreateBySQL(t *testing.T, release morRelease, columns string) (*morTable, func(...string)) {
	t.Helper()
	m := &morTable{T: t, release: release, path: t.TempDir(), options: morQuietSpark}
	m.sparkSet(morQuietSpark)
	name := fmt.Sprint("mor_", morTableNames.Add(1))
	sql := func(statements ...string) {
		t.Helper()
		for _, statement := range statements {
			_, err := m.spark().SQL(strings.ReplaceAll(statement, "$table", name))
			m.sparkMust(err)
		}
	}
	sql(fmt.Sprintf(`CREATE TABLE $table (%s) USING hudi LOCATION '%s'
		TBLPROPERTIES (type = 'mor', primaryKey = 'id', preCombineField = 'rev')`, columns, m.path))
	t.Cleanup(func() { sql(`DROP TABLE $table`) })
	return m, sql
}

// One side changes the schema while the base file and a log still have the old one.
func TestMorSchemaEvolution(t *testing.T) {
	type oldPlace struct {
		City string `hudi:"city"`
	}
	type before struct {
		ID     int64      `hudi:"id,key"`
		Rev    int64      `hudi:"rev,ordering"`
		Count  int32      `hudi:"count"`
		Ratio  float32    `hudi:"ratio"`
		Code   int32      `hudi:"code"`
		Home   *oldPlace  `hudi:"home"`
		Visits []oldPlace `hudi:"visits"`
	}
	type newPlace struct {
		City string  `hudi:"city"`
		Zip  *string `hudi:"zip"`
	}
	type after struct {
		ID     int64      `hudi:"id,key"`
		Rev    int64      `hudi:"rev,ordering"`
		Count  int64      `hudi:"count"`
		Ratio  float64    `hudi:"ratio"`
		Code   string     `hudi:"code"`
		Home   *newPlace  `hudi:"home"`
		Visits []newPlace `hudi:"visits"`
		Added  *string    `hudi:"added"`
	}
	old := func(id, rev int, code any) spark.Row {
		place := spark.Row{"city": "Oslo"}
		return spark.Row{"id": id, "rev": rev, "count": 7, "ratio": 1.5, "code": code, "home": place, "visits": []any{place}}
	}
	wide := func(id, rev int) spark.Row {
		place := spark.Row{"city": "Lima", "zip": "15001"}
		return spark.Row{"id": id, "rev": rev, "count": 1 << 40, "ratio": 0.1, "code": "x", "home": place, "visits": []any{place}, "added": "new"}
	}
	morEachRelease(t, 6, func(t *testing.T, release morRelease) {
		for _, by := range []string{"Go", "Spark"} {
			t.Run(by, func(t *testing.T) {
				m := morCreate(t, release, table.Config{Schema: table.SchemaOf[before]()})
				m.upsert(old(1, 1, 10), old(2, 1, 20), old(3, 1, 30), old(4, 1, 40))
				m.upsert(old(2, 2, 21))
				m.schema = table.SchemaOf[after]()
				var changer, other svcEngine = svcSpark{m}, svcGo{m}
				if by == "Go" {
					changer, other = other, changer
					m.done(m.ours().Evolve(t.Context(), m.schema))
				}
				changer.write("upsert", wide(3, 3))
				m.requireBlock("the old schema", func(b logfile.Block) bool { return !strings.Contains(b.Header[logfile.Schema], "zip") })
				m.expectEverywhere(old(1, 1, "10"), old(2, 2, "21"), wide(3, 3), old(4, 1, "40"))

				other.write("upsert", wide(4, 4))
				svcCompact(m, other)
				m.expect(old(1, 1, "10"), old(2, 2, "21"), wide(3, 3), wide(4, 4))
			})
		}
	})
}

func TestMorNestedPromotion(t *testing.T) {
	type inner[N any] struct {
		N N `hudi:"n"`
	}
	type row[N any] struct {
		ID    int64        `hudi:"id,key"`
		Inner inner[N]     `hudi:"inner"`
		List  []N          `hudi:"list"`
		Map   map[string]N `hudi:"map"`
	}
	r := func(id, n int) spark.Row {
		return spark.Row{"id": id, "inner": spark.Row{"n": n}, "list": []any{n}, "map": spark.Row{"k": n}}
	}
	morEachRelease(t, 6, func(t *testing.T, release morRelease) {
		m := morCreate(t, release, table.Config{Schema: table.SchemaOf[row[int32]]()})
		// The vectorized reader fails on nested promotions, also in tables that only Spark has written.
		m.sparkSet(morOptions{"spark.sql.parquet.enableVectorizedReader": "false"})
		m.upsert(r(1, 1), r(2, 1), r(3, 1))
		m.upsert(r(2, 2))
		m.done(m.ours().Evolve(t.Context(), table.SchemaOf[row[int64]]()))
		m.upsert(r(3, 1<<40))
		m.expect(r(1, 1), r(2, 2), r(3, 1<<40))
		svcCompact(m, svcSpark{m})
		m.expect(r(1, 1), r(2, 2), r(3, 1<<40))
	})
}

// Matching these columns by name would lose the renamed values, and bring back the dropped ones.
func TestMorSchemaOnRead(t *testing.T) {
	morEachRelease(t, 6, func(t *testing.T, release morRelease) {
		m, sql := morCreateBySQL(t, release, `id BIGINT, rev BIGINT, name STRING, score INT, note STRING, home STRUCT<city: STRING, zip: STRING>`)
		m.sparkSet(morOptions{
			"hoodie.schema.on.read.enable":                       "true",
			morWrite + "schema.allow.auto.evolution.column.drop": "true",
			"spark.sql.parquet.enableVectorizedReader":           "false", // Hudi 0.15 asks for this
		})
		sql(`INSERT INTO $table SELECT id, 1, 'base', 10, 'dropped', named_struct('city', 'Oslo', 'zip', 'dropped') FROM range(1, 5)`,
			`UPDATE $table SET name = 'log', rev = 2 WHERE id = 2`,
			`ALTER TABLE $table RENAME COLUMN name TO title`,
			`ALTER TABLE $table RENAME COLUMN home.city TO town`,
			`ALTER TABLE $table DROP COLUMNS (note, home.zip)`,
			`ALTER TABLE $table ADD COLUMNS (note STRING, home.zip STRING)`,
			`ALTER TABLE $table ALTER COLUMN score TYPE BIGINT`,
			`UPDATE $table SET note = 'again', rev = 3 WHERE id = 3`)
		r := func(id, rev int, title string, note any) spark.Row {
			return spark.Row{"id": id, "rev": rev, "title": title, "score": 10, "note": note, "home": spark.Row{"town": "Oslo"}}
		}
		want := []spark.Row{r(1, 1, "base", nil), r(2, 2, "log", nil), r(3, 3, "base", "again"), r(4, 1, "base", nil)}
		if release.version == 8 {
			// Hudi 1.0.2 reads the renamed nested field of its own older log as null, where the other releases find it.
			m.same("our rows", morLines(testkit.JSONRows(t, m.snapshot())), morLines(want))
		} else {
			m.expect(want...)
		}
		svcCompact(m, svcGo{m})
		m.expect(want...)

		want[3] = r(4, 4, "ours", "ours")
		m.upsert(want[3])
		m.requireBlock("our row", morBlockOf(logfile.AvroData))
		m.expect(want...)
		want = append(want, r(5, 5, "new", "new"))
		m.upsert(want[4])

		// Spark must find the field ids of the files that we wrote.
		sql(`ALTER TABLE $table RENAME COLUMN title TO label`)
		for _, row := range want {
			row["label"], row["title"] = row["title"], nil
		}
		m.expect(want...)
	})
}
