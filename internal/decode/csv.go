package decode

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-faster/jx"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/encode"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/rows"
)

// CSVOptions settle what a file leaves open. With the zero value, the
// separator is detected and an ambiguous date or number is an error.
type CSVOptions struct {
	Separator   byte      // a tab or ASCII punctuation
	DecimalMark byte      // '.' or ','
	DateOrder   DateOrder // of dates such as 01/02/2024
	// Raw keeps the apostrophe that guards a formula: see [encode.IsFormula].
	Raw bool
}

// CheckCSV refuses options that no file could be read with.
func CheckCSV(o CSVOptions) error {
	switch {
	case o.Separator != 0 && strings.IndexByte("\t!#$%&'()*+,-./:;<=>?@[\\]^_`{|}~", o.Separator) < 0:
		return errs.New(errs.Invalid, "%q cannot separate cells", o.Separator)
	case o.DecimalMark != 0 && o.DecimalMark != '.' && o.DecimalMark != ',':
		return errs.New(errs.Invalid, "the decimal mark is . or , and not %q", o.DecimalMark)
	case o.DateOrder != "" && o.DateOrder != DayFirst && o.DateOrder != MonthFirst:
		return errs.New(errs.Invalid, "the date order is %s or %s, and not %q", DayFirst, MonthFirst, o.DateOrder)
	}
	return nil
}

// CSV reads a file of separated values with a header. An empty cell is null,
// except that "" is the empty string or bytes. Rows of empty cells are skipped.
func CSV(file File, o CSVOptions) Source {
	return textSource{file, func(head *block) (textFormat, error) {
		if err := CheckCSV(o); err != nil {
			return nil, err
		}
		f := &csvFormat{CSVOptions: o, file: file.Name}
		return f, f.findHeader(head)
	}}
}

type csvFormat struct {
	CSVOptions
	file       string
	headerLine int
	names      []string // empty for a column that has none
	// quotesAll says that the header is in quotes, so that those around a cell say little.
	quotesAll bool
	// spaced says that the header has spaces after its separators, which are then no part of a value.
	spaced bool
	// pointInDoubt says that the file may come from a place where 1.234 is a whole number.
	pointInDoubt bool
}

func (f *csvFormat) cut(data []byte) int { return cutCSV(data, f.Separator) }

func (f *csvFormat) convert(b block, want rows.Want) (*rows.Input, error) {
	in := &rows.Input{Batch: column.Batch{Cols: make([]*column.Vector, len(want.Row.Fields))}}
	columns := make([]*jsonColumn, len(f.names))
	for i, name := range f.names {
		if name == "" {
			continue
		}
		at, err := columnPosition(want, name)
		if err != nil {
			return nil, f.headerFault(errs.InField(name, err))
		}
		if at != skipped {
			in.Cols[at] = column.New(want.Row.Fields[at].Type)
			columns[i] = newJSONColumn(in.Cols[at], "", nil)
		}
	}
	var parser jx.Decoder
	setAside := func(bad rows.Bad) bool {
		in.Truncate(in.Len)
		in.Bad = append(in.Bad, bad)
		return want.SetAside
	}
	rowPlaces, err := f.eachRecord(b, setAside, func(cells []cell) error {
		for i, c := range columns {
			if c == nil {
				continue
			}
			if err := f.appendCell(c, cells[i], &parser); err != nil {
				return errs.InField(f.names[i], err)
			}
		}
		if in.Len++; in.Len == sampleRows {
			b.reserve(in.Cols)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	in.Where = rowPlaces.where
	return in, nil
}

func (f *csvFormat) observe(b block, skipBad bool) (*shape, error) {
	if i := slices.IndexFunc(f.names, isValue); i >= 0 {
		return nil, f.headerFault(fmt.Errorf("%w, and %s is no name", errNoHeader, column.Quote(f.names[i])))
	}
	if len(f.names) > MaxColumns {
		return nil, f.headerFault(errTooManyColumns)
	}
	row, columns := &shape{isRow: true}, make([]*shape, len(f.names))
	for i, name := range f.names {
		if name != "" {
			columns[i] = row.member([]byte(name))
		}
	}
	_, err := f.eachRecord(b, func(rows.Bad) bool { return skipBad }, func(cells []cell) error {
		for i, s := range columns {
			if s != nil && s.seen&texts == 0 {
				f.observeCell(s, cells[i])
			}
		}
		return nil
	})
	return row, err
}

// eachRecord calls read with a cell for each name, for every record that is not blank. It goes on after one at fault if setAside lets it.
func (f *csvFormat) eachRecord(b block, setAside func(rows.Bad) bool, read func([]cell) error) (*places, error) {
	allUTF8 := utf8.Valid(b.data)
	s, rowPlaces := csvScanner{block: b, separator: f.Separator, skipSpaces: f.spaced}, b.places()
	allNamed := !slices.Contains(f.names, "")
	for len(s.data) > 0 {
		line, rest := s.line, s.data
		err := s.scan()
		raw := rest[:len(rest)-len(s.data)]
		if !allUTF8 && !utf8.Valid(raw) {
			err = errNotUTF8
		}
		if err == nil && !slices.ContainsFunc(s.cells, f.hasContent) {
			continue
		}
		if err == nil && (len(s.cells) != len(f.names) || !allNamed) {
			err = f.checkCells(s.cells)
		}
		if err == nil && f.repeatsHeader(s.cells) {
			err = errHeaderAgain
		}
		if err == nil {
			err = read(s.cells)
		}
		if err != nil && setAside(rows.Bad{Where: where(b.file, line), Raw: bytes.TrimRight(raw, "\r\n"), Err: errs.WithoutRow(err)}) {
			continue
		}
		if rowPlaces.add(line); err != nil {
			return nil, rowPlaces.fault(err)
		}
	}
	return rowPlaces, nil
}

func (f *csvFormat) hasContent(c cell) bool {
	if c.quoted {
		return len(c.text) > 0 || !f.quotesAll
	}
	return spaces(c.text) < len(c.text)
}

func (f *csvFormat) checkCells(cells []cell) error {
	if len(cells) < len(f.names) {
		return fmt.Errorf("the row has %d cells, but the header on line %d has %d", len(cells), f.headerLine, len(f.names))
	}
	for i, c := range cells {
		if (i >= len(f.names) || f.names[i] == "") && len(bytes.TrimSpace(c.text)) > 0 {
			return fmt.Errorf("%s is in column %d, which the header on line %d does not name: name it, or put quotes around a cell that holds %q",
				column.Quote(string(c.text)), i+1, f.headerLine, f.Separator)
		}
	}
	return nil
}

var errHeaderAgain = errors.New("the row repeats the header: remove it, or give joined files one by one")

// repeatsHeader lets a single column be, since a value may well equal one name.
func (f *csvFormat) repeatsHeader(cells []cell) bool {
	return len(f.names) > 1 && slices.EqualFunc(f.names, cells[:len(f.names)], func(name string, c cell) bool {
		return name == string(c.text)
	})
}

// isNull reports whether a cell is null whatever the type of its column.
func (f *csvFormat) isNull(c cell) bool {
	return !c.quoted && (len(c.text) == 0 || len(f.names) == 1 && string(c.text) == encode.NullCell)
}

// unguarded removes an apostrophe only where our own output could have put it.
func (f *csvFormat) unguarded(c cell) []byte {
	if c.quoted && !f.Raw && !f.quotesAll && f.Separator == ',' && encode.IsFormula(c.text) {
		return bytes.TrimPrefix(c.text, []byte("'"))
	}
	return c.text
}
