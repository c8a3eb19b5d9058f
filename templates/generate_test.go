package templates_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/testkit"
)

var update = flag.Bool("update", false, "write templates.go")

const header = `// Code generated from the properties files by go generate. DO NOT EDIT.

package templates

import (
	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/schema"
)
`

// The functions are generated because translating at run time would link every source of the streamer.
func TestTheFunctionsMatchTheProperties(t *testing.T) {
	settingsOf := func(file string) reflect.Value {
		var settings config.Config
		check(t, loadJob(t, file, "unused", "unused").Streamer.Configure(&settings))
		return reflect.ValueOf(settings)
	}
	empty := filepath.Join(t.TempDir(), "empty.properties")
	check(t, os.WriteFile(empty, nil, 0o666))
	code := header
	for _, file := range testkit.Must(filepath.Glob("*.properties")) {
		comment := commentOf(file)
		code += fmt.Sprintf("\n%sfunc %s(s *schema.Schema) config.Config {\n\tc := config.Config{Schema: s}\n%s\treturn c\n}\n",
			comment, strings.Fields(comment)[1], assignments("c", settingsOf(file), settingsOf(empty)))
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

// assignments leaves out what any job sets, which is no part of a template.
func assignments(name string, value, usual reflect.Value) (code string) {
	switch {
	case reflect.DeepEqual(value.Interface(), usual.Interface()):
	case value.Kind() == reflect.Struct:
		for field, part := range value.Fields() {
			code += assignments(name+"."+field.Name, part, usual.FieldByIndex(field.Index))
		}
	default:
		code = fmt.Sprintf("\t%s = %#v\n", name, value)
	}
	return code
}
