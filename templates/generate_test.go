package templates_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/testkit"
)

var update = flag.Bool("update", false, "write templates.go")

const header = `// Code generated from the properties files by go generate. DO NOT EDIT.

package templates

import (
	"time"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/schema"
)
`

// The functions are generated because translating at run time would link every source of the streamer.
func TestTheFunctionsMatchTheProperties(t *testing.T) {
	code := header
	for _, file := range testkit.Must(filepath.Glob("*.properties")) {
		var settings config.Config
		check(t, loadJob(t, file, "unused", "unused").Streamer.Configure(&settings))
		comment := commentOf(file)
		code += fmt.Sprintf("\n%sfunc %s(s *schema.Schema) config.Config {\n\tc := config.Config{Schema: s}\n%s\treturn c\n}\n",
			comment, strings.Fields(comment)[1], assignments("c", reflect.ValueOf(settings)))
	}
	if *update {
		check(t, os.WriteFile("templates.go", []byte(code), 0o666))
	}
	if string(testkit.Must(os.ReadFile("templates.go"))) != code {
		t.Error("templates.go is out of date: run go generate ./templates")
	}
}

// commentOf returns a file's comment as Go's. Its first word names the function.
func commentOf(file string) (comment string) {
	for line := range strings.Lines(string(testkit.Must(os.ReadFile(file)))) {
		if text, ok := strings.CutPrefix(line, "#"); ok {
			comment += "//" + text
		}
	}
	return comment
}

func assignments(name string, value reflect.Value) (code string) {
	switch {
	case value.IsZero():
	case value.Kind() == reflect.Struct:
		for field, part := range value.Fields() {
			code += assignments(name+"."+field.Name, part)
		}
	case value.Type() == reflect.TypeFor[time.Duration]():
		code = fmt.Sprintf("\t%s = %d * time.Second\n", name, time.Duration(value.Int())/time.Second)
	default:
		code = fmt.Sprintf("\t%s = %#v\n", name, value)
	}
	return code
}
