package decode

import (
	"errors"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hudi-go/hudi/internal/meta"
	"github.com/hudi-go/hudi/internal/rows"
	"github.com/hudi-go/hudi/schema"
)

var errTwice = errors.New("it is given twice (letter case does not count)")

var notInName = regexp.MustCompile(`[^\pL\p{Nd}_]+`)

// fieldName returns the legal Avro name for a column that a file calls name:
// "Unit price ($)" becomes "Unit_price". A legal name stays as it is.
func fieldName(name string) string {
	name = strings.ReplaceAll(strings.TrimSpace(notInName.ReplaceAllString(name, " ")), " ", "_")
	if first, _ := utf8.DecodeRuneInString(name); name == "" || unicode.IsDigit(first) {
		return "_" + name
	}
	return name
}

// skipped is the position of a file's column that is not wanted.
const skipped = -1

// columnPosition finds a file's column among the wanted fields.
func columnPosition(want rows.Want, name string) (int, error) {
	name = fieldName(name)
	if meta.Is(name) {
		return skipped, nil
	}
	i, err := memberPosition(want.Row, "", name, want.Unknown)
	if err != nil && want.IgnoreOthers {
		return skipped, nil
	}
	return i, err
}

func memberPosition(t *schema.Type, prefix, name string, unknown func(path string)) (int, error) {
	if i := t.FieldIndex(name); i >= 0 {
		return i, nil
	}
	if unknown == nil {
		return skipped, rows.ErrUnknownField
	}
	unknown(prefix + name)
	return skipped, nil
}
