package decode

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
)

const (
	usualSeparators = ",;\t|" // in order of preference
	sampleRecords   = 100
)

var (
	separatorLine = regexp.MustCompile(`^(?i)"?sep=([[:punct:]\t])"?[,;]*(?:\r\n?|\n)`)
	errNoHeader   = errors.New("the file has no header: its first row must name the columns")
)

// sampled is a record from the head of a file, under one guess of the separator.
type sampled struct {
	cells      []string // without the space around them
	quoted     bool     // its first cell with any text is
	width      int      // without the empty cells at the end
	filled     int      // the cells that are not empty
	spaced     bool     // a space follows each separator
	followsGap bool     // a blank row comes just before it
	line       int
	rest       block // what follows it
}

// sample returns the first records that are not blank, and the error that cut them short.
func sample(head block, separator byte) ([]sampled, error) {
	s := csvScanner{block: head, separator: separator}
	if !head.last {
		s.data = s.data[:cutCSV(s.data, separator)]
	}
	var records []sampled
	for gap, whole := false, len(s.data); len(s.data) > 0 && len(records) < sampleRecords; {
		r := sampled{line: s.line, followsGap: gap}
		if err := s.scan(); err != nil {
			return records, rowError(0, where(s.file, r.line), err)
		}
		r.rest = s.block
		r.rest.data = head.data[whole-len(s.data):]
		r.spaced = len(s.cells) > 1 && !slices.ContainsFunc(s.cells[1:], func(c cell) bool { return spaces(c.text) == 0 })
		for i, c := range s.cells {
			if r.cells = append(r.cells, string(bytes.TrimSpace(c.text))); r.cells[i] != "" {
				r.quoted = r.quoted || r.filled == 0 && c.quoted
				r.width, r.filled = i+1, r.filled+1
			}
		}
		if gap = r.filled == 0; !gap {
			records = append(records, r)
		}
	}
	return records, nil
}

// findHeader chooses the separator and header under which the most cells at the
// head of the file form a table, and moves head past that header.
func (f *csvFormat) findHeader(head *block) error {
	start, separators := *head, usualSeparators
	if line := separatorLine.FindSubmatch(head.data); line != nil {
		separators = string(line[1])
		head.take(len(line[0]))
	}
	if f.Separator != 0 {
		separators = string(f.Separator)
	}
	var table []sampled
	most, failure := 0, head.fault(errNoHeader)
	for _, separator := range []byte(separators) {
		records, err := sample(*head, separator)
		if err != nil {
			failure = err
		}
		for i := range records {
			unsplit := len(separators) > 1 && records[i].width == 1 && records[i].holdsSeparator()
			if unsplit || i > 0 && !endsTitle(records[:i], records[i]) {
				continue
			}
			if cells := tableCells(records[i:]); cells > most {
				most, table, f.Separator = cells, records[i:], separator
			}
		}
	}
	if table == nil {
		return failure
	}
	header := table[0]
	*head = header.rest
	if err := start.take(len(start.data) - len(head.data)).checkUTF8(); err != nil {
		return err
	}
	f.names, f.headerLine, f.quotesAll, f.spaced = header.cells[:header.width], header.line, header.quoted, header.spaced
	f.pointInDoubt = f.Separator == ';' && !slices.ContainsFunc(table, func(r sampled) bool {
		return slices.ContainsFunc(r.cells, hasDecimalPoint)
	})
	return f.checkNames()
}

// endsTitle reports whether header can be one although other rows are above it.
// It is strict, because those rows will be dropped.
func endsTitle(above []sampled, header sampled) bool {
	return (header.followsGap || above[len(above)-1].filled <= max(1, header.width/2)) &&
		!slices.ContainsFunc(above, func(r sampled) bool { return r.width >= header.width }) &&
		!slices.ContainsFunc(header.cells, isValue) && !header.holdsSeparator()
}

// holdsSeparator is a sign that r was split at the wrong one.
func (r sampled) holdsSeparator() bool {
	return !r.quoted && strings.ContainsAny(strings.Join(r.cells, ""), usualSeparators)
}

// tableCells counts the cells of the records that fit under the first.
func tableCells(records []sampled) (cells int) {
	width := records[0].width
	for _, r := range records {
		if r.width <= width && width <= len(r.cells) {
			cells += width
		}
	}
	return cells
}

// isValue reports whether text is a number or a date, and so hardly a column's name.
func isValue(text string) bool {
	_, isDate := column.ParseTimestamp(text)
	return isDate || new(shape).observeNumber(text)
}

func (f *csvFormat) checkNames() error {
	seen := map[string]bool{}
	for _, name := range f.names {
		if name == "" {
			continue
		}
		folded := strings.ToLower(fieldName(name))
		if seen[folded] {
			return f.headerFault(errs.InField(name, errTwice))
		}
		seen[folded] = true
	}
	return nil
}

func (f *csvFormat) headerFault(err error) error {
	return rowError(0, where(f.file, f.headerLine), err)
}
