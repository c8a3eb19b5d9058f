package encode

import (
	"bytes"
	"io"
	"strings"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/schema"
)

// NullCell, without quotes, is a null in a CSV file of one text column, where
// an empty cell would be a blank line.
const NullCell = `\N`

// IsFormula reports whether text, after any apostrophes, starts as a
// spreadsheet formula does. CSV output quotes such text and puts one more
// apostrophe before it, so removing one always gives the text back.
func IsFormula(text []byte) bool {
	for _, c := range text {
		if c != '\'' {
			return strings.IndexByte("=+-@\t\r", c) >= 0
		}
	}
	return false
}

// IsText reports whether an empty CSV cell in quotes is a value of type t.
func IsText(t *schema.Type) bool { return t.Kind == schema.String || t.Kind == schema.Bytes }

type csvRows struct {
	guardFormulas bool
	cell          []byte
}

func newCSV(w io.Writer, fields []schema.Field, guardFormulas bool) Writer {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	header := strings.Join(names, ",") + "\n"
	return newLineWriter(w, header, func() rowFormat { return (&csvRows{guardFormulas: guardFormulas}).appendRow })
}

func (c *csvRows) appendRow(dst []byte, cols []*column.Vector, row int) []byte {
	if len(cols) == 1 && cols[0].IsNull(row) {
		if IsText(cols[0].Type) {
			return append(dst, NullCell...)
		}
		return append(dst, `""`...)
	}
	for i, v := range cols {
		if i > 0 {
			dst = append(dst, ',')
		}
		switch kind := v.Type.Kind; {
		case v.IsNull(row):
		case kind == schema.String:
			dst = c.appendCell(dst, v.At(row))
		case kind == schema.Bytes || kind == schema.Fixed || v.Type.Nested():
			c.cell = appendText(c.cell[:0], v, row)
			dst = c.appendCell(dst, c.cell)
		default:
			dst = appendText(dst, v, row)
		}
	}
	return dst
}

func (c *csvRows) appendCell(dst, text []byte) []byte {
	guard := c.guardFormulas && IsFormula(text)
	if !guard && !needsQuotes(text) {
		return append(dst, text...)
	}
	if dst = append(dst, '"'); guard {
		dst = append(dst, '\'')
	}
	for {
		quote := bytes.IndexByte(text, '"')
		if quote < 0 {
			return append(append(dst, text...), '"')
		}
		dst, text = append(append(dst, text[:quote+1]...), '"'), text[quote+1:]
	}
}

// Every usual separator is quoted, because a spreadsheet may split at any of them.
var special = [256]bool{'"': true, '\n': true, '\r': true, ',': true, ';': true, '\t': true, '|': true}

func needsQuotes(text []byte) bool {
	if len(text) == 0 || text[0] == ' ' || text[len(text)-1] == ' ' || string(text) == NullCell {
		return true
	}
	for _, c := range text {
		if special[c] {
			return true
		}
	}
	return false
}
