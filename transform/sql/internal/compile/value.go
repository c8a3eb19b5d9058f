package compile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/transform/sql/internal/syntax"
)

// maxSQL bounds a translation, since views and some arguments are written out each time that they are used.
const maxSQL = 4 << 20

// value is a DuckDB expression that needs no brackets around it.
type value struct {
	sql string
	typ *schema.Type
}

var null = value{"NULL", nullType}

func sqlOf(values []value) []string { return mapped(values, func(v value) string { return v.sql }) }

func bounded(sql string) string {
	if len(sql) > maxSQL {
		syntax.Fail("the query is too large")
	}
	return sql
}

func typed(sql string, t *schema.Type) value {
	return value{bounded("CAST(" + sql + " AS " + TypeName(t) + ")"), t}
}

var placeholder = regexp.MustCompile(`\$[1-9*]`)

// format fills a template's $1 to $9 with arguments, and its $* with all of them.
func format(result *schema.Type, template string, args ...value) value {
	return typed(placeholder.ReplaceAllStringFunc(template, func(p string) string {
		if p == "$*" {
			return strings.Join(sqlOf(args), ", ")
		}
		arg := args[p[1]-'1']
		if strings.Count(template, p) > 1 && arg.volatile() {
			syntax.Refuse("rand or uuid in this place, outside a subquery,")
		}
		return arg.sql
	}), result.OrNull())
}

// volatile reports whether v would change if it were computed twice.
func (v value) volatile() bool {
	return strings.Contains(v.sql, "random()") || strings.Contains(v.sql, "uuid()")
}

// stringValue spells NUL out, since the query travels as a C string.
func stringValue(s string) value {
	if s = strings.ReplaceAll(s, "'", "''"); strings.Contains(s, "\x00") {
		return value{"('" + strings.ReplaceAll(s, "\x00", "' || chr(0) || '") + "')", stringType}
	}
	return value{"'" + s + "'", stringType}
}

func intValue(n int64) value { return value{fmt.Sprintf("(%d)::int", n), intType} }

// constString returns the text of a string literal.
func (v value) constString() (string, bool) {
	if !strings.HasPrefix(v.sql, "'") {
		return "", false
	}
	return strings.ReplaceAll(v.sql[1:len(v.sql)-1], "''", "'"), true
}

// constInt returns the number of an int literal.
func (v value) constInt() (int, bool) {
	n, err := strconv.Atoi(strings.TrimSuffix(strings.TrimPrefix(v.sql, "("), ")::int"))
	return n, err == nil
}

func (v value) mustString() string {
	s, ok := v.constString()
	if !ok {
		syntax.Refuse("a pattern, path or name that is not a string literal")
	}
	return s
}

func (v value) mustInt() int {
	n, ok := v.constInt()
	if !ok {
		syntax.Refuse("a size or position that is not an integer literal")
	}
	return n
}

func numberValue(n syntax.Number) value {
	literal := func(t *schema.Type) value { return typed("'"+n.Digits+"'", t) }
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(n.Digits, "-"), ".")
	scientific := strings.ContainsAny(n.Digits, "eE")
	integer, err := strconv.ParseInt(n.Digits, 10, 64)
	switch {
	case n.Suffix == "F":
		return literal(floatType)
	case n.Suffix == "D", n.Suffix == "" && scientific:
		return literal(doubleType)
	case err == nil && (n.Suffix == "L" || n.Suffix == "" && integer != int64(int32(integer))):
		return literal(longType)
	case err == nil && n.Suffix != "BD" && integer == int64(int32(integer)):
		return intValue(integer)
	}
	precision := max(1, len(strings.TrimLeft(whole, "0"))+len(fraction))
	if scientific || precision > schema.MaxPrecision || n.Suffix != "BD" && n.Suffix != "" {
		syntax.Fail("the number %s%s is out of range", n.Digits, n.Suffix)
	}
	return literal(decimalOf(precision, len(fraction)))
}
