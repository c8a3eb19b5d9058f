package encode

import (
	"io"
	"strconv"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/schema"
)

const (
	// A table holds back one page of rows to measure them.
	pageRows  = 1000
	pageBytes = 1 << 20
	// A cell wider than this is written in full, but does not widen its column.
	widestColumn = 64
	gutter       = 2
)

// table aligns rows for a terminal. When a later page needs wider columns, it
// repeats the header.
type table struct {
	output
	fields     []schema.Field
	widths     []int
	needHeader bool

	page       column.Values // the cells, row by row
	cellWidths []int
	text       []byte
}

func newTable(w io.Writer, fields []schema.Field) Writer {
	t := &table{output: output{w: w}, fields: fields, widths: make([]int, len(fields)), needHeader: true}
	t.page.Clear(0)
	for i, f := range fields {
		_, t.widths[i] = appendVisible(nil, []byte(f.Name))
	}
	return t
}

func (t *table) Write(b *column.Batch) error {
	for row := range b.Len {
		for i, v := range b.Cols {
			t.addCell(i, v, row)
		}
		if len(t.cellWidths) >= pageRows*len(t.fields) || len(t.page.Data) >= pageBytes {
			if err := t.Flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *table) addCell(i int, v *column.Vector, row int) {
	if v.IsNull(row) {
		t.text = append(t.text[:0], "NULL"...)
	} else {
		t.text = appendText(t.text[:0], v, row)
	}
	var cellWidth int
	t.page.Data, cellWidth = appendVisible(t.page.Data, t.text)
	t.page.Offsets = append(t.page.Offsets, int32(len(t.page.Data)))
	t.cellWidths = append(t.cellWidths, cellWidth)
	if t.widths[i] < cellWidth && cellWidth <= widestColumn {
		t.widths[i], t.needHeader = cellWidth, true
	}
}

func (t *table) Flush() error {
	if t.needHeader {
		t.appendHeader()
	}
	for cell, cellWidth := range t.cellWidths {
		t.appendAligned(cell%len(t.fields), t.page.At(cell), cellWidth)
	}
	t.page.Clear(0)
	t.cellWidths, t.needHeader = t.cellWidths[:0], false
	return t.flush()
}

func (t *table) Close() error { return t.Flush() }

func (t *table) appendHeader() {
	for i, f := range t.fields {
		name, nameWidth := appendVisible(nil, []byte(f.Name))
		t.appendAligned(i, name, nameWidth)
	}
	for i, columnWidth := range t.widths {
		t.appendAligned(i, appendRepeated(nil, '-', columnWidth), columnWidth)
	}
}

// appendAligned appends a cell of column i, and the gutter or line end after it.
func (t *table) appendAligned(i int, text []byte, textWidth int) {
	padding := max(t.widths[i]-textWidth, 0)
	switch t.fields[i].Type.Kind {
	case schema.Int, schema.Long, schema.Float, schema.Double, schema.Decimal:
		t.buf, padding = appendRepeated(t.buf, ' ', padding), 0
	}
	if t.buf = append(t.buf, text...); i == len(t.fields)-1 {
		t.buf = append(t.buf, '\n')
	} else {
		t.buf = appendRepeated(t.buf, ' ', padding+gutter)
	}
}

func appendRepeated(dst []byte, c byte, n int) []byte {
	column.Fill(column.Extend(&dst, n), c)
	return dst
}

// appendVisible escapes whatever could move a terminal's cursor or reorder its
// text, and returns the number of places that the result takes on screen.
func appendVisible(dst, text []byte) (_ []byte, places int) {
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		switch {
		case ' ' <= r && r <= '~':
			dst, places = append(dst, byte(r)), places+1
		case r == utf8.RuneError && size == 1, unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp):
			var buffer [12]byte
			quoted := strconv.AppendQuoteToASCII(buffer[:0], column.StringOf(text[:size]))
			dst, places = append(dst, quoted[1:len(quoted)-1]...), places+len(quoted)-2
		default:
			dst, places = append(dst, text[:size]...), places+runeWidth(r)
		}
		text = text[size:]
	}
	return dst, places
}

func runeWidth(r rune) int {
	switch kind := width.LookupRune(r).Kind(); {
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return 2
	default:
		return 1
	}
}
