package manual

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/config"
	"github.com/hudi-go/hudi/internal/testkit"
)

func fieldPaths(prefix string, of reflect.Type) (paths []string) {
	for field := range of.Fields() {
		if field.Type.Kind() == reflect.Struct {
			paths = append(paths, fieldPaths(prefix+field.Name+".", field.Type)...)
		} else {
			paths = append(paths, prefix+field.Name)
		}
	}
	return paths
}

func TestEverySettingHasARow(t *testing.T) {
	names := fieldPaths("", reflect.TypeFor[config.Config]())
	options := string(testkit.Must(os.ReadFile(root + "/table/options.go")))
	for _, match := range regexp.MustCompile(`(?m)^func (\w+)\(.*\) Option `).FindAllStringSubmatch(options, -1) {
		names = append(names, "table."+match[1])
	}
	page := strings.ReplaceAll(string(testkit.Must(os.ReadFile(root+"/docs/configuration.md"))), "[", "")
	for _, name := range names {
		if !strings.Contains(page, "\n| `"+name+"`") {
			t.Errorf("docs/configuration.md has no row for %s", name)
		}
	}
}
