package props

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding/charmap"

	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/storage"
)

// The files that describe a table.
const (
	PropertiesKey = ".hoodie/hoodie.properties"
	backupKey     = PropertiesKey + ".backup"
	SettingsKey   = ".hoodie/hudi-go.json"
)

// Properties is the content of a Java properties file.
type Properties map[string]string

// Parse reads Java's syntax.
func Parse(data []byte) (Properties, error) {
	decoded, err := charmap.ISO8859_1.NewDecoder().String(string(data))
	if err != nil {
		return nil, err
	}
	// The library decodes each \u escape alone, which would destroy surrogate pairs.
	text := surrogatePair.ReplaceAllStringFunc(decoded, joinSurrogates)
	parsed, err := (&properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}).LoadBytes([]byte(text))
	if err != nil {
		return nil, err
	}
	return parsed.Map(), nil
}

// Format writes one line for each key, which is all that hudi-rs can parse.
func (p Properties) Format(comment string) []byte {
	text := []byte("#" + comment + "\n")
	for _, key := range slices.Sorted(maps.Keys(p)) {
		text = append(appendEscaped(text, key, true), '=')
		text = append(appendEscaped(text, p[key], false), '\n')
	}
	return text
}

func appendEscaped(text []byte, s string, isKey bool) []byte {
	for i, unit := range utf16.Encode([]rune(s)) {
		switch {
		case unit < ' ' || unit > '~':
			text = fmt.Appendf(text, `\u%04X`, unit)
		case strings.ContainsRune(`\:=#!`, rune(unit)), unit == ' ' && (isKey || i == 0):
			text = append(text, '\\', byte(unit))
		default:
			text = append(text, byte(unit))
		}
	}
	return text
}

func (p Properties) isTrue(key string) bool { return strings.EqualFold(p[key], "true") }

func (p Properties) list(key string) []string {
	return strings.FieldsFunc(p[key], func(r rune) bool { return r == ',' || r == ' ' })
}

func (p Properties) checksum() string {
	return strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(p[keyDatabase]+"."+p[keyName]))), 10)
}

// readProperties follows Java's way of updating the file, during which only the backup is whole.
func readProperties(ctx context.Context, loc storage.Location, previous *Table) (data []byte, p Properties, err error) {
	var first error
	for _, key := range []string{PropertiesKey, backupKey, PropertiesKey} {
		if data, err = loc.Read(ctx, key); err != nil && !errors.Is(err, errs.NotFound) {
			return nil, nil, err
		}
		if err == nil && previous != nil && string(data) == previous.propertiesText {
			return data, previous.Properties, nil
		}
		if err == nil {
			if p, err = parseWhole(data); err == nil {
				return data, p, nil
			}
			err = errs.CorruptFile(key, err)
		}
		if first == nil {
			first = err
		}
	}
	if errors.Is(first, errs.NotFound) {
		first = errs.New(errs.NotFound, "there is no Hudi table at %v", loc)
	}
	return nil, nil, first
}

func parseWhole(data []byte) (Properties, error) {
	p, err := Parse(data)
	if err == nil {
		err = p.checkWhole()
	}
	return p, err
}

// surrogatePair also matches an escaped backslash, so that a u after it is not taken for an escape.
var surrogatePair = regexp.MustCompile(`\\\\|\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}`)

func joinSurrogates(escapes string) string {
	var high, low rune
	if _, err := fmt.Sscanf(escapes, `\u%4x\u%4x`, &high, &low); err != nil {
		return escapes
	}
	return string(utf16.DecodeRune(high, low))
}
