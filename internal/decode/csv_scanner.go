package decode

import (
	"bytes"
	"cmp"
	"errors"
)

var (
	errOpenQuote  = errors.New("a quote is not closed")
	errAfterQuote = errors.New(`text follows a closing quote: inside quotes, write " as ""`)
)

type cell struct {
	text   []byte
	quoted bool
}

// csvScanner splits a block into records. Unlike encoding/csv, it tells an
// empty cell from "", keeps the line breaks in a cell as they are, and does not
// allocate. A quote is ordinary text unless it starts a cell.
type csvScanner struct {
	block
	separator  byte
	skipSpaces bool   // after a separator
	cells      []cell // of the latest record, valid until the next
	unescaped  []byte
}

// scan reads the next record into cells, and leaves the block at the start of the one after.
// A record with a broken quote ends where its quotes say, as in [cutCSV]: to guess at less could make rows of a cell's lines.
func (s *csvScanner) scan() (fault error) {
	s.cells, s.unescaped = s.cells[:0], s.unescaped[:0]
	for {
		if quote := spaces(s.data); quote < len(s.data) && s.data[quote] == '"' {
			fault = cmp.Or(fault, s.scanQuoted(quote))
		} else {
			end := s.cellEnd()
			s.cells, s.data = append(s.cells, cell{text: s.data[:end]}), s.data[end:]
		}
		if len(s.data) == 0 {
			return fault
		}
		end := s.data[0]
		if s.data = s.data[1:]; end == s.separator {
			if s.skipSpaces {
				s.data = s.data[spaces(s.data):]
			}
			continue
		}
		if s.line++; end == '\r' {
			s.data = bytes.TrimPrefix(s.data, []byte("\n"))
		}
		return fault
	}
}

func spaces(data []byte) (n int) {
	for n < len(data) && data[n] == ' ' {
		n++
	}
	return n
}

func endsCell(c, separator byte) bool { return c == separator || c == '\n' || c == '\r' }

func (s *csvScanner) cellEnd() int {
	separator := s.separator
	for i, c := range s.data {
		if endsCell(c, separator) {
			return i
		}
	}
	return len(s.data)
}

func (s *csvScanner) scanQuoted(open int) error {
	end := closingQuote(s.data, open)
	if end < 0 {
		s.take(len(s.data))
		return errOpenQuote
	}
	text := s.take(end + 1).data[open+1 : end]
	if s.data = s.data[spaces(s.data):]; s.cellEnd() > 0 {
		s.data = s.data[s.cellEnd():]
		return errAfterQuote
	}
	if quote := bytes.IndexByte(text, '"'); quote >= 0 {
		start := len(s.unescaped)
		for ; quote >= 0; quote = bytes.IndexByte(text, '"') {
			s.unescaped, text = append(s.unescaped, text[:quote+1]...), text[quote+2:]
		}
		s.unescaped = append(s.unescaped, text...)
		text = s.unescaped[start:]
	}
	s.cells = append(s.cells, cell{text, true})
	return nil
}

// closingQuote returns the position of the quote that closes the one at open, or -1.
func closingQuote(data []byte, open int) int {
	for at := open + 1; ; at += 2 {
		quote := bytes.IndexByte(data[at:], '"')
		if quote < 0 {
			return -1
		}
		if at += quote; at+1 == len(data) || data[at+1] != '"' {
			return at
		}
	}
}

// cutCSV returns the length of the whole records that data starts with. It
// jumps from quote to quote, and looks at little else.
func cutCSV(data []byte, separator byte) (end int) {
	data = bytes.TrimSuffix(data, []byte("\r")) // which may be half of a line break
	for at := 0; ; at++ {
		plain, _, found := bytes.Cut(data[at:], []byte(`"`))
		for i := len(plain) - 1; i >= 0; i-- {
			if plain[i] == '\n' || plain[i] == '\r' {
				end = at + i + 1
				break
			}
		}
		if at += len(plain); !found {
			return end
		}
		if before := bytes.TrimRight(data[:at], " "); len(before) == 0 || endsCell(before[len(before)-1], separator) {
			if at = closingQuote(data, at); at < 0 {
				return end
			}
		}
	}
}
