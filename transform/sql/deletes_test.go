//go:build cgo

package sql_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
)

var changes = schema.New(field("id", schema.Int), field("n", schema.Int), field("tags", schema.String), field(source.DeletedField, schema.Boolean))

func someChanges() []source.Batch {
	return []source.Batch{
		batchOf(changes, []any{1, 5, "a,b", false}, []any{2, nil, nil, true}),
		batchOf(changes, []any{3, 0, "c", nil}, []any{4, 9, "d", false}),
	}
}

func TestDeletesSurvive(t *testing.T) {
	for query, want := range map[string]string{
		"SELECT id AS k FROM <SRC> WHERE n > 1":                                                      `(1, false) (2, true) (4, false)`,
		"SELECT * FROM <SRC> a WHERE a.n > 5":                                                        `(2, null, null, true) (4, 9, "d", false)`,
		"WITH v AS (SELECT id, n FROM <SRC> WHERE n > 1) SELECT id FROM v WHERE n < 9":               `(1, false) (2, true)`,
		"CREATE TEMP VIEW v AS SELECT id FROM <SRC> WHERE n = 9; SELECT * FROM (SELECT * FROM v) x;": `(2, true) (4, false)`,
		"SELECT id, element_at(array(10), nvl(n, 8) - 8) AS m FROM <SRC> WHERE n = 9":                `(2, null, true) (4, 10, false)`,
		"SELECT id FROM <SRC> WHERE element_at(array(10), nvl(n, 8) - 8) = 10":                       `(2, true) (4, false)`,
		"SELECT id, explode(split(tags, ',')) AS tag FROM <SRC> WHERE n = 5":                         `(1, "a", false) (1, "b", false) (2, null, true)`,
		"SELECT id, n = 0 AS _hoodie_is_deleted FROM <SRC> WHERE n < 9":                              `(1, false) (2, true) (3, true)`,
		"SELECT id FROM <SRC> WHERE n > (SELECT avg(n) FROM <SRC> WHERE n > 0)":                      `(2, true) (4, false)`,
		"SELECT id, w FROM <SRC> LEFT JOIN (VALUES (9, 'x')) l(n, w) USING (n) WHERE n > 5":          `(2, null, true) (4, "x", false)`,
		"SELECT id FROM (SELECT id, rank() OVER (ORDER BY n DESC) r FROM <SRC>) WHERE r = 1":         `(2, true) (4, false)`,
		"SELECT id FROM <SRC> WHERE n = 9 UNION ALL SELECT 7":                                        `(2, true) (4, false) (7, false)`,
		"SELECT id FROM (SELECT id, if(_hoodie_is_deleted, 0, n) m FROM <SRC>) WHERE m > 5":          `(2, true) (4, false)`,
		"SELECT id, max(n) OVER () AS m, m + 1 AS next FROM <SRC> WHERE n = 9":                       `(2, 9, 10, true) (4, 9, 10, false)`,
		"SELECT id FROM <SRC> WHERE n > 5 AND _hoodie_is_deleted IS NOT TRUE":                        `(4, false)`,
	} {
		out, err := run(t, query, changes, someChanges()...)
		if err != nil {
			t.Errorf("%s: %v", query, err)
		} else if got := strings.Join(out.rows, " "); got != want || out.schema.Row().FieldIndex(source.DeletedField) < 0 {
			t.Errorf("%s\n got %v %s\nwant %s", query, out.schema, got, want)
		}
	}
}

func TestAQueryThatCanLoseDeletesLacksTheirColumn(t *testing.T) {
	for _, query := range []string{
		"SELECT id, sum(n) AS n FROM <SRC> GROUP BY id",
		"SELECT id, false AS _hoodie_is_deleted FROM <SRC> GROUP BY id",
		"SELECT count(*) AS n FROM <SRC>",
		"SELECT DISTINCT * FROM <SRC>",
		"SELECT * FROM <SRC> ORDER BY n",
		"SELECT * FROM <SRC> UNION SELECT * FROM <SRC>",
		"SELECT * FROM <SRC> LIMIT 1",
		"SELECT s.* FROM <SRC> s JOIN (VALUES (5)) l(n) ON s.n = l.n",
		"SELECT s.* FROM (VALUES (5)) l(n) LEFT JOIN <SRC> s ON s.n = l.n",
		"SELECT * FROM <SRC> EXCEPT SELECT * FROM <SRC> WHERE n = 5",
	} {
		if step, err := bind(t, query, changes); err != nil || step.Schema.Row().FieldIndex(source.DeletedField) >= 0 {
			t.Errorf("%s: got %v, %v", query, step.Schema, err)
		}
	}
}

func TestRowsKeepTheirOrigin(t *testing.T) {
	out := testkit.Must(run(t, "SELECT explode(split(tags, ',')) AS tag FROM <SRC> WHERE n > 0", changes, someChanges()...))
	if want := []string{"offset 1", "offset 1", "offset 2", "offset 4"}; !slices.Equal(out.places, want) {
		t.Errorf("got %v, want %v", out.places, want)
	}
}
