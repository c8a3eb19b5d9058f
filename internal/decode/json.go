package decode

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"
	"unicode"
	"unicode/utf16"

	"github.com/go-faster/jx"

	"github.com/hudi-go/hudi/internal/column"
	"github.com/hudi-go/hudi/internal/errs"
	"github.com/hudi-go/hudi/internal/rows"
)

// JSON reads a file of objects: one on each line, one after another in any
// layout, or inside one array. See [JSONDecoder] for how values are converted.
func JSON(f File) Source {
	return textSource{f, func(head *block) (textFormat, error) {
		return jsonFormat{array: bytes.HasPrefix(trimSpace(head.data), []byte("["))}, nil
	}}
}

type jsonFormat struct{ array bool }

func (f jsonFormat) convert(b block, want rows.Want) (*rows.Input, error) {
	d := NewJSONDecoder(want)
	rowPlaces, err := f.eachRecord(b, func(p *jx.Decoder) error {
		if d.in.Len == sampleRows && !f.array {
			b.reserve(d.in.Cols)
		}
		return d.appendRecord(p)
	})
	if err != nil && want.SetAside && !errors.Is(err, errOpenArray) {
		return f.convertSingly(b, want), nil
	} else if err != nil {
		return nil, err
	}
	d.in.Where = rowPlaces.where
	return d.in, nil
}

// convertSingly sets bad records aside.
func (f jsonFormat) convertSingly(b block, want rows.Want) *rows.Input {
	d, rowPlaces := NewJSONDecoder(want), b.places()
	var bad []rows.Bad
	for record := range f.singly(b) {
		if err := d.Append(record.data); err != nil {
			bad = append(bad, rows.Bad{Where: where(b.file, record.line), Raw: bytes.TrimSpace(record.data), Err: errs.WithoutRow(err)})
		} else {
			rowPlaces.add(record.line)
		}
	}
	d.in.Where, d.in.Bad = rowPlaces.where, bad
	return d.in
}

// singly cuts a block that has bad records. One that is broken ends, at the latest, where a line starts another.
func (f jsonFormat) singly(b block) iter.Seq[block] {
	return func(yield func(block) bool) {
		for b.take(f.gap(b.data)); len(b.data) > 0; b.take(f.gap(b.data)) {
			reach, _, _ := bytes.Cut(b.data, []byte("\n{"))
			size := objectSize(reach)
			if reach[0] != '{' {
				reach, _, _ = bytes.Cut(reach, []byte("\n"))
				size = 0
			}
			if !yield(b.take(cmp.Or(size, len(reach)))) {
				return
			}
		}
	}
}

func (f jsonFormat) observe(b block, skipBad bool) (*shape, error) {
	row := &shape{isRow: true}
	_, err := f.eachRecord(b, func(p *jx.Decoder) error { return row.observeObject(p, 0) })
	if err == nil || !skipBad || errors.Is(err, errOpenArray) || errors.Is(err, errTooManyColumns) {
		return row, err
	}
	row = &shape{isRow: true}
	for record := range f.singly(b) {
		if one, err := (jsonFormat{}).observe(record, false); err == nil {
			row.merge(one)
		}
	}
	return row, nil
}

var (
	errNotObject = errors.New("a record must be a JSON object")
	errOpenArray = errors.New("the file ends before its array does")
)

// eachRecord calls read with a parser that stands before each object in turn.
func (f jsonFormat) eachRecord(b block, read func(*jx.Decoder) error) (*places, error) {
	if err := b.checkUTF8(); err != nil {
		return nil, err
	}
	var parser jx.Decoder
	rowPlaces, byLine := b.places(), !f.array
	unclosed := f.array && b.last && !bytes.HasSuffix(bytes.TrimSpace(b.data), []byte("]"))
	for b.take(f.gap(b.data)); len(b.data) > 0; b.take(f.gap(b.data)) {
		size := 0
		if byLine {
			size = wholeLine(b.data)
			byLine = size > 0
		}
		if !byLine {
			if size = objectSize(b.data); size == 0 {
				size = len(b.data) // the parser will say what is wrong
			}
		}
		records := b.take(size)
		parser.ResetBytes(records.data)
		for more := true; more; more = !atEnd(&parser) {
			rowPlaces.add(records.line)
			if err := readRecord(&parser, read); err != nil {
				return nil, rowPlaces.fault(err)
			}
		}
		if err := checkSurrogates(records.data); err != nil {
			return nil, rowPlaces.fault(err)
		}
	}
	if unclosed {
		return nil, b.fault(errOpenArray)
	}
	return rowPlaces, nil
}

func readRecord(p *jx.Decoder, read func(*jx.Decoder) error) error {
	if p.Next() != jx.Object {
		return errNotObject
	}
	return read(p)
}

// atEnd reports whether only space remains. If not, Next is Invalid or the type of what does.
func atEnd(p *jx.Decoder) bool {
	probe := *p
	return probe.Next() == jx.Invalid && errors.Is(probe.Skip(), io.EOF)
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

func trimSpace(data []byte) []byte { return data[jsonFormat{}.gap(data):] }

// gap returns the length of the space and punctuation before the next record.
func (f jsonFormat) gap(data []byte) int {
	for i, c := range data {
		if punctuation := c == ',' || c == '[' || c == ']'; !isSpace(c) && (!f.array || !punctuation) {
			return i
		}
	}
	return len(data)
}

// recordEnd returns where the object before the line break at data[i] ends, if
// another object or nothing follows it, and otherwise 0. No string holds a
// line break and no value holds two objects without a comma between them, so
// this finds records without a look at what they contain.
func recordEnd(data []byte, i int) int {
	if after := trimSpace(data[i:]); len(after) > 0 && after[0] != '{' {
		return 0
	}
	for i > 0 && isSpace(data[i-1]) {
		i--
	}
	if i == 0 || data[i-1] != '}' {
		return 0
	}
	return i
}

// wholeLine returns the length of the first line if it is whole records, or else 0.
func wholeLine(data []byte) int {
	lineBreak := bytes.IndexByte(data, '\n')
	if lineBreak < 0 {
		return 0
	}
	return recordEnd(data, lineBreak)
}

// objectSize returns the length of the object that data starts with, or 0 if it does not end.
func objectSize(data []byte) int {
	depth := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case '{':
			depth++
		case '}':
			if depth--; depth <= 0 {
				return i + 1
			}
		}
	}
	return 0
}

func (f jsonFormat) cut(data []byte) int {
	for i := len(data); !f.array; {
		if i = bytes.LastIndex(data[:i], []byte("\n{")); i < 0 {
			break
		}
		if end := recordEnd(data, i); end > 0 {
			return end
		}
	}
	end := 0
	for size := objectSize(data); size > 0; size = objectSize(data[end:]) {
		end += size
	}
	return end
}

// checkSurrogates refuses half of a UTF-16 pair, which the parser would replace in silence.
func checkSurrogates(data []byte) error {
	const size = len(`\u0000`)
	escaped := func(data []byte) rune {
		if len(data) < size || data[0] != '\\' || data[1] != 'u' {
			return 0
		}
		n, _ := strconv.ParseUint(column.StringOf(data[2:size]), 16, 16) // the parser checks the digits
		return rune(n)
	}
	for {
		i := bytes.IndexByte(data, '\\')
		if i < 0 || i+2 > len(data) {
			return nil
		}
		switch first := escaped(data[i:]); {
		case !utf16.IsSurrogate(first):
			data = data[i+2:]
		case utf16.DecodeRune(first, escaped(data[i+size:])) == unicode.ReplacementChar:
			return fmt.Errorf("the escape %s is half of a character", data[i:i+size])
		default:
			data = data[i+2*size:]
		}
	}
}
