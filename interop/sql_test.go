//go:build interop

package interop_test

import (
	"os"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/testkit"
)

// sqlAnswers runs the expressions as one query, and shows results as the tests of transform/sql do.
const sqlAnswers = `
from pyspark.sql import types as T

def kind(t):
    if isinstance(t, T.StructType):
        return "struct<" + ", ".join(f.name + ": " + kind(f.dataType) for f in t) + ">"
    if isinstance(t, T.ArrayType):
        return "list<" + kind(t.elementType) + ">"
    if isinstance(t, T.MapType):
        return "map<" + kind(t.valueType) + ">"
    names = {"bigint": "long", "binary": "bytes", "timestamp": "timestamp-micros", "timestamp_ntz": "local-timestamp-micros"}
    return names.get(t.simpleString(), t.simpleString())

def show(v, t):
    if v is None:
        return "null"
    if isinstance(t, T.StructType):
        return "(" + ", ".join(show(v[f.name], f.dataType) for f in t) + ")"
    if isinstance(t, T.ArrayType):
        return "[" + ", ".join(show(e, t.elementType) for e in v) + "]"
    if isinstance(t, T.MapType):
        return "{" + ", ".join(k + ": " + show(v[k], t.valueType) for k in sorted(v)) + "}"
    if isinstance(t, (T.FloatType, T.DoubleType)):
        return v if isinstance(v, str) else jvm.java.lang.Double.toString(v)
    if isinstance(t, T.StringType):
        return '"' + "".join(c if c.isprintable() else "<%x>" % ord(c) for c in v) + '"'
    return str(v).lower() if isinstance(v, bool) else str(v)

session = spark.newSession()
for view in args["views"]:
    session.sql(view)
expressions = [c for c in args["cases"] if not c.startswith("SELECT")]
frame = session.sql("SELECT " + ", ".join(f"{e} AS c{i}" for i, e in enumerate(expressions)) + " FROM t")
(row,) = rows_of(frame)
result = {e: kind(f.dataType) + " " + show(row[f.name], f.dataType) for e, f in zip(expressions, frame.schema)}
for query in set(args["cases"]) - set(expressions):
    frame = session.sql(query)
    result[query] = " ".join([kind(frame.schema)] + [show(r, frame.schema) for r in rows_of(frame)])
`

func TestSparkGivesTheAnswersThatTheSQLTransformerIsHeldTo(t *testing.T) {
	var views, cases []string
	want := map[string]string{}
	for line := range strings.Lines(string(testkit.Must(os.ReadFile("../transform/sql/testdata/spark.txt")))) {
		if text, answer, ok := strings.Cut(strings.TrimSpace(line), " => "); line[0] == '#' {
			continue
		} else if ok {
			cases, want[text] = append(cases, text), answer
		} else {
			views = append(views, text)
		}
	}
	var got map[string]string
	if err := sparkFor(t, "1.1.1").Python(sqlAnswers, map[string]any{"views": views, "cases": cases}, &got); err != nil {
		t.Fatal(err)
	}
	for _, text := range cases {
		if got[text] != want[text] {
			t.Errorf("Spark has %s => %s", text, got[text])
		}
	}
}
