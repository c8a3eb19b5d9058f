package compile

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/testkit"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/source"
	"github.com/hudi-go/hudi/transform/sql/internal/syntax"
)

// FuzzCompile runs the tokenizer, the parser and the compiler: any text gives a plan that C can take, or an error of ours.
func FuzzCompile(f *testing.F) {
	for line := range strings.Lines(string(testkit.Must(os.ReadFile("../../testdata/spark.txt")))) {
		text, _, _ := strings.Cut(line, " => ")
		if !strings.HasPrefix(text, "SELECT") {
			text = "SELECT " + text + " AS c FROM t"
		}
		f.Add(text)
	}
	f.Add("/* a /* b */ */ SELECT `a``b`, '\\0\\ud83d\\ude00' -- c\n FROM <SRC>;")
	fields := []schema.Field{{Name: source.DeletedField, Type: booleanType}}
	for names, t := range map[string]*schema.Type{
		"i n v": intType, "l": longType, "x": doubleType, "d p": decimalOf(10, 2), "big": decimalOf(38, 18), "s j k": stringType,
		"day": dateType, "ts": timestampType, "a": listOf(intType), "m": {Kind: schema.Map, Elem: intType},
		"st": {Kind: schema.Struct, Fields: []schema.Field{{Name: "a", Type: intType}, {Name: "b", Type: stringType}}},
	} {
		for name := range strings.FieldsSeq(names) {
			fields = append(fields, schema.Field{Name: name, Type: t})
		}
	}
	in := schema.New(fields...)
	f.Fuzz(func(t *testing.T, script string) {
		var plan *Plan
		query, err := syntax.Parse("CACHE TABLE t SELECT * FROM <SRC>; CACHE TABLE g SELECT k, v, p FROM t;" + script)
		if err == nil {
			plan, err = Compile(query, in, time.Time{})
		}
		if err == nil && strings.Contains(plan.SQL, "\x00") || err != nil && !errors.Is(err, errs.Invalid) && !errors.Is(err, errs.Unsupported) {
			t.Errorf("got %v, %v", plan, err)
		}
	})
}
