//go:build cgo

package sql_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/schema"
)

func TestAnswersAreSparks(t *testing.T) {
	in := schema.New(field("id", schema.Int))
	views := ""
	for line := range strings.Lines(string(testkit.Must(os.ReadFile("testdata/spark.txt")))) {
		text, want, isCase := strings.Cut(strings.TrimSpace(line), " => ")
		if line[0] == '#' {
			continue
		} else if !isCase {
			views += text + ";"
			continue
		}
		query := text
		if !strings.HasPrefix(text, "SELECT") {
			query = "SELECT " + text + " AS c FROM t"
			kind, value, _ := strings.Cut(want, " ")
			if i := strings.Index(want, "> "); strings.Contains(kind, "<") {
				kind, value = want[:i+1], want[i+2:]
			}
			want = "struct<c: " + kind + "> (" + value + ")"
		}
		out, err := run(t, views+query, in, batchOf(in, []any{1}))
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := out.schema.String() + " " + strings.Join(out.rows, " "); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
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
			"SELECT nmae FROM <SRC>":               "no column nmae among id, name",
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
			"SELECT split('a', name) m FROM <SRC>":          "not a string literal",
			"SELECT CAST(array(id) AS STRING) s FROM <SRC>": "a cast from list<int> to string",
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

func TestAFailureNamesItsRecord(t *testing.T) {
	in := schema.New(field("id", schema.Int), field("text", schema.String))
	for _, c := range []struct{ expression, text, want string }{
		{"int(text) + 1", "2147483647", "Overflow"},
		{"to_date(text, 'yyyy-MM-dd')", "2024-01-05 10:00", "exactly the pattern"},
		{"text RLIKE 'a$'", "a\n", "line break"},
		{"timestamp(text)", "10:00:00", "without a date"},
	} {
		_, err := run(t, "SELECT "+c.expression+" AS c FROM <SRC>", in, batchOf(in, []any{10, nil}, []any{11, "1"}, []any{12, c.text}, []any{13, c.text}))
		if !errors.Is(err, errs.Invalid) || !strings.Contains(err.Error(), "offset 12: ") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want offset 12 and %q", c.expression, err, c.want)
		}
	}
}
