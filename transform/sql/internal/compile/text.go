package compile

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"hash"
	"hash/crc32"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	casing "golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/transform/sql/internal/syntax"
)

var textFunctions = map[string]function{
	"upper":     inGo("upper", stringType, func(r row) any { return upper(r.text(0)) }, stringType),
	"lower":     inGo("lower", stringType, func(r row) any { return lower(r.text(0)) }, stringType),
	"initcap":   inGo("initcap", stringType, initcap, stringType),
	"concat":    {1, many, concat},
	"concat_ws": {2, many, concatWith},
	"length": {1, 1, func(c *compiler, a []value) value {
		if sparkType(a[0].typ).Kind == schema.Bytes {
			return format(intType, "octet_length($1)", a...)
		}
		return format(intType, "length($1)", c.coerce(a[0], stringType))
	}},
	"substring": textOnly(inGo("substring", stringType, func(r row) any { return substring(r.text(0), r.int(1), r.int(2)) },
		stringType, intType, intType).withDefaults(intValue(math.MaxInt32))),
	"left":            textOnly(native(stringType, "left($1, CASE WHEN $2 < 0 THEN 0 ELSE $2 END)", stringType, intType)),
	"right":           native(stringType, "right($1, CASE WHEN $2 < 0 THEN 0 ELSE $2 END)", stringType, intType),
	"trim":            native(stringType, "trim($1, ' ')", stringType),
	"ltrim":           native(stringType, "ltrim($1, ' ')", stringType),
	"rtrim":           native(stringType, "rtrim($1, ' ')", stringType),
	"lpad":            padding("lpad"),
	"rpad":            padding("rpad"),
	"replace":         native(stringType, "replace($*)", stringType, stringType, stringType).withDefaults(stringValue("")),
	"translate":       native(stringType, "translate($*)", stringType, stringType, stringType),
	"repeat":          native(stringType, "repeat($*)", stringType, intType),
	"reverse":         inGo("reverse", stringType, reverse, stringType),
	"instr":           native(intType, "instr($*)", stringType, stringType),
	"locate":          native(intType, "instr($2, $1)", stringType, stringType),
	"contains":        native(booleanType, "contains($*)", stringType, stringType),
	"startswith":      native(booleanType, "starts_with($*)", stringType, stringType),
	"endswith":        native(booleanType, "ends_with($*)", stringType, stringType),
	"like":            native(booleanType, `$1 LIKE $2 ESCAPE '\'`, stringType, stringType),
	"ilike":           native(booleanType, `$1 ILIKE $2 ESCAPE '\'`, stringType, stringType),
	"substring_index": inGo("substring_index", stringType, substringIndex, stringType, stringType, intType),
	"split_part":      inGo("split_part", stringType, splitPart, stringType, stringType, intType),

	"rlike":           {2, 2, rlike},
	"split":           function{3, 3, split}.withDefaults(intValue(-1)),
	"regexp_replace":  {3, 3, regexpReplace},
	"regexp_extract":  function{3, 3, regexpExtract}.withDefaults(intValue(1)),
	"get_json_object": {2, 2, getJSONObject},

	"md5":      native(stringType, "md5($1)", bytesType),
	"sha1":     native(stringType, "sha1($1)", bytesType),
	"sha2":     inGo("sha2", stringType, sha2, bytesType, intType),
	"crc32":    inGo("crc32", longType, func(r row) any { return int64(crc32.ChecksumIEEE(r.bytes(0))) }, bytesType),
	"base64":   inGo("base64", stringType, mimeBase64, bytesType),
	"unbase64": native(bytesType, `from_base64(regexp_replace($1, '[\r\n]', '', 'g'))`, stringType),
	"unhex":    inGo("unhex", bytesType, unhex, stringType),
	"hex": {1, 1, func(c *compiler, a []value) value {
		if isNumeric(a[0].typ) {
			return format(stringType, "hex($1)", c.cast(a[0], longType))
		}
		return format(stringType, "hex($1)", c.coerce(a[0], bytesType))
	}},
	"uuid": native(stringType, "uuid()"),
}

// textOnly is for a function to which Spark gives another meaning on bytes.
func textOnly(f function) function {
	return function{f.least, f.most, func(c *compiler, args []value) value {
		if sparkType(args[0].typ).Kind == schema.Bytes {
			syntax.Refuse("cutting or padding bytes")
		}
		return f.build(c, args)
	}}
}

func padding(name string) function {
	const template = "CASE WHEN $3 = '' THEN left($1, CASE WHEN $2 < 0 THEN 0 ELSE $2 END) ELSE "
	return textOnly(native(stringType, template+name+"($1, $2, $3) END", stringType, intType, stringType).withDefaults(stringValue(" ")))
}

func isASCII(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf })
}

// upper and lower use the full mappings, as Java does: ß becomes SS.
func upper(s string) string {
	if isASCII(s) {
		return strings.ToUpper(s)
	}
	return casing.Upper(language.Und).String(s)
}

func lower(s string) string {
	if isASCII(s) {
		return strings.ToLower(s)
	}
	return casing.Lower(language.Und).String(s)
}

func initcap(r row) any {
	words := strings.Split(lower(r.text(0)), " ")
	for i, word := range words {
		_, size := utf8.DecodeRuneInString(word)
		words[i] = strings.ToTitle(word[:size]) + word[size:]
	}
	return strings.Join(words, " ")
}

func reverse(r row) any {
	runes := []rune(r.text(0))
	slices.Reverse(runes)
	return string(runes)
}

func concat(c *compiler, args []value) value {
	if args[0].typ.Kind == schema.List {
		args = c.unify(args)
		nulls := strings.Join(sqlOf(args), " IS NULL OR ")
		return typed("CASE WHEN NOT ("+nulls+" IS NULL) THEN "+clause("list_concat(", sqlOf(args))+") END", args[0].typ.OrNull())
	}
	t := bytesType
	if slices.ContainsFunc(args, func(v value) bool { return sparkType(v.typ).Kind != schema.Bytes }) {
		t = stringType
	}
	return typed(strings.Join(sqlOf(c.coerceAll(args, t)), " || "), t)
}

func concatWith(c *compiler, args []value) value {
	return format(stringType, "concat_ws($*)", mapped(args, func(v value) value {
		if v.typ.Kind == schema.List {
			return c.cast(v, listOf(stringType))
		}
		return c.coerce(v, stringType)
	})...)
}

// substring counts from 1, or back from the end. What lies before the start still counts towards the length.
func substring(s string, position, length int64) string {
	start := max(position-1, 0)
	if position < 0 {
		start = int64(utf8.RuneCountInString(s)) + position
	}
	from, to, n := len(s), len(s), int64(0)
	for at := range s {
		if n >= start+length {
			to = at
			break
		}
		if n >= start {
			from = min(from, at)
		}
		n++
	}
	return s[min(from, to):to]
}

// substringIndex lets delimiters overlap, as Spark does.
func substringIndex(r row) any {
	s, delimiter, count := r.text(0), r.text(1), r.int(2)
	if delimiter == "" || count == 0 {
		return ""
	}
	var places []int
	for at := range s {
		if strings.HasPrefix(s[at:], delimiter) {
			places = append(places, at)
		}
	}
	switch n := int64(len(places)); {
	case max(count, -count) > n:
		return s
	case count > 0:
		return s[:places[count-1]]
	default:
		return s[places[n+count]+len(delimiter):]
	}
}

func splitPart(r row) any {
	parts, at := []string{r.text(0)}, int(r.int(2))
	if r.text(1) != "" {
		parts = strings.Split(r.text(0), r.text(1))
	}
	switch {
	case at == 0:
		return errors.New("split_part counts from 1")
	case max(at, -at) > len(parts):
		return ""
	case at < 0:
		return parts[len(parts)+at]
	}
	return parts[at-1]
}

var sha2Sizes = map[int64]func() hash.Hash{0: sha256.New, 224: sha256.New224, 256: sha256.New, 384: sha512.New384, 512: sha512.New}

func sha2(r row) any {
	start, ok := sha2Sizes[r.int(1)]
	if !ok {
		return nil
	}
	h := start()
	h.Write(r.bytes(0))
	return hex.AppendEncode(nil, h.Sum(nil))
}

// mimeBase64 breaks lines, as Spark 3.5 does.
func mimeBase64(r row) any {
	return strings.Join(mapped(slices.Collect(slices.Chunk(r.bytes(0), 57)), base64.StdEncoding.EncodeToString), "\r\n")
}

func unhex(r row) any {
	if data, err := hex.AppendDecode([]byte{}, column.View(strings.Repeat("0", len(r.text(0))%2)+r.text(0))); err == nil {
		return data
	}
	return nil
}
