//go:build cgo

package sql_test

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
)

func TestAnswersAreSparks(t *testing.T) {
	var views, items string
	var expressions []string
	want := map[string]string{}
	for line := range strings.Lines(string(testkit.Must(os.ReadFile("testdata/spark.txt")))) {
		switch text, answer, isCase := strings.Cut(strings.TrimSpace(line), " => "); {
		case line[0] == '#':
		case !isCase:
			views += text + ";"
		case strings.HasPrefix(text, "SELECT"):
			out, err := run(t, views+text, changes)
			if got := fmt.Sprint(out.schema, " ", strings.Join(out.rows, " ")); got != answer {
				t.Errorf("%s (error: %v)\n got %s\nwant %s", text, err, got, answer)
			}
		default:
			items += fmt.Sprintf("%s AS c%d, ", text, len(expressions))
			expressions, want[text] = append(expressions, text), answer
		}
	}
	// An input that can have deletes puts each expression under the guard against failing on them.
	in := schema.New(field(source.DeletedField, schema.Boolean))
	step := testkit.Must(bind(t, views+"SELECT "+items+"0 AS last FROM <SRC> LEFT JOIN t", in))
	var columns *column.Batch
	for b, err := range step.Apply(t.Context(), each(batchOf(in, []any{false}, []any{true}))) {
		columns = columnsOf(testkit.Must(b, err))
	}
	for i, text := range expressions {
		for row := range 2 {
			if got := step.Schema.Fields()[i].Type.String() + " " + show(columns.Cols[i], row); got != want[text] {
				t.Errorf("%s\n got %s\nwant %s", text, got, want[text])
			}
		}
	}
}

func TestFaultsAreReportedBeforeAnyRow(t *testing.T) {
	in := schema.New(field("id", schema.Int), field("name", schema.String))
	for class, cases := range map[error]map[string]string{
		errs.Invalid: {
			"":                                     "must be a query",
			"CREATE TEMP VIEW v AS SELECT 1":       "must be a query",
			"SELECT id,\n FROM <SRC>":              `line 2, at "FROM <SRC>": expected an expression`,
			"SELECT 'open FROM <SRC>":              "not closed",
			"SELECT title FROM <SRC>":              "no column title among id, name",
			"SELECT id FROM src":                   "no table src",
			"SELECT id + 1 FROM <SRC>":             "column 1 needs a name",
			"SELECT id AS `a b` FROM <SRC>":        `"a b" must start with`,
			"SELECT *, 1 AS ID FROM <SRC>":         `"ID" appears twice`,
			"SELECT id FROM <SRC> a, <SRC> b":      "ambiguous",
			"SELECT name, max(id) m FROM <SRC>":    "GROUP BY",
			"SELECT id FROM <SRC> WHERE id":        "boolean is needed",
			"SELECT year(id) y FROM <SRC>":         "date is needed",
			"SELECT DATE '2023-02-29' d":           "is not a date",
			"SELECT regexp_extract('a', 'a') d":    "no group 1",
			"SELECT " + strings.Repeat("(", 1000):  "nests deeper",
			"SET spark.sql.session.timeZone = CET": "expected a query",
			"COPY <SRC> TO 'rows.csv'":             "expected a query",
		},
		errs.Unsupported: {
			"SELECT hash(id) h FROM <SRC>":                  "the function hash",
			"SELECT * FROM read_csv('rows.csv')":            "reading from read_csv",
			"SELECT date_format(name, 'YYYY') d FROM <SRC>": "Y in the time pattern",
			"SELECT name RLIKE '(?<=a)b' m FROM <SRC>":      "regular expression",
			"SELECT name RLIKE '[a-z&&b]' m FROM <SRC>":     "&& in the regular expression",
			"SELECT name RLIKE '(?i)é' m FROM <SRC>":        "beyond ASCII",
			"SELECT split('a', name) m FROM <SRC>":          "not a string literal",
			"SELECT CAST(array(id) AS STRING) s FROM <SRC>": "a cast from list<int> to string",
			"SELECT to_date('today') d":                     "'today' as a time",
			"SELECT sqrt(rand()) r":                         "rand or uuid",
		},
	} {
		for query, want := range cases {
			if _, err := bind(t, query, in); !errors.Is(err, class) || !strings.Contains(err.Error(), want) {
				t.Errorf("%.60s: got %v, want %v with %q", query, err, class, want)
			}
		}
	}
}

func TestAValueThatFailsMakesABadRecordUnlessItIsDeleted(t *testing.T) {
	in := schema.New(field("id", schema.Int), field("text", schema.String), field(source.DeletedField, schema.Boolean))
	for _, c := range []struct{ expression, text, want string }{
		{"to_date(text, 'yyyy-MM-dd')", "2024-01-05 10:00", "exactly the pattern"},
		{"text RLIKE 'a$'", "a\n", "line break"},
		{`text RLIKE r'\ba'`, "éa", "beyond ASCII"},
		{"timestamp(text)", "10:00:00", "without a date"},
		{"element_at(array(1), text)", "0", "counts from 1"},
	} {
		out := testkit.Must(run(t, "SELECT "+c.expression+" AS c FROM <SRC>", in,
			batchOf(in, []any{10, nil, false}, []any{11, c.text, true}, []any{12, c.text, false}, []any{13, "1", false})))
		if len(out.bad) != 1 || out.bad[0].Place != "offset 12" || !strings.Contains(out.bad[0].Err.Error(), c.want) ||
			!slices.Equal(out.places, []string{"offset 10", "offset 11", "offset 13"}) {
			t.Errorf("%s: got rows from %v, and %v", c.expression, out.places, out.bad)
		}
	}
}

func TestAStepNamesTheFieldsThatItOnlyCopies(t *testing.T) {
	in := schema.New(field("a", schema.String), field("b", schema.String))
	for query, want := range map[string]string{
		"SELECT * FROM <SRC>":                                           "[a b]",
		"SELECT a AS c, upper(B) AS d FROM <SRC>":                       "[a]",
		"SELECT a AS c, length(c) AS d FROM <SRC>":                      "[b]",
		"SELECT CAST(a AS INT) AS c FROM <SRC>":                         "[b]",
		"SELECT struct(*) AS c FROM <SRC>":                              "[]",
		"SELECT * FROM (SELECT a AS c, b FROM <SRC>) WHERE c LIKE 'x%'": "[b]",
		"SELECT DISTINCT a FROM <SRC>":                                  "[b]",
	} {
		if got := fmt.Sprint(testkit.Must(bind(t, query, in)).Untouched); got != want {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
}
