package compile

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-faster/jx"

	"github.com/hudi-go/hudi/internal/javatext"
	"github.com/hudi-go/hudi/transform/sql/internal/syntax"
)

// jsonStep is a key, or else an index.
type jsonStep struct {
	key   string
	index int
}

var jsonPathStep = regexp.MustCompile(`^(?:\.([^.\[*]+)|\['([^'?*]+)'\]|\[(\d{1,9})\])`)

func getJSONObject(c *compiler, args []value) value {
	path := args[1].mustString()
	if !strings.HasPrefix(path, "$") {
		syntax.Fail("the JSON path %q must begin with $", path)
	}
	var steps []jsonStep
	for rest := path[1:]; rest != ""; {
		m := jsonPathStep.FindStringSubmatch(rest)
		if m == nil {
			syntax.Refuse("%q in a JSON path", rest)
		}
		index, _ := strconv.Atoi(m[3]) // 0 for a key
		steps, rest = append(steps, jsonStep{m[1] + m[2], index}), rest[len(m[0]):]
	}
	return c.callGo("json"+path, stringType, func(r row) any { return jsonAt(r.bytes(0), steps) }, c.coerce(args[0], stringType))
}

// Spark also reads strings that are in single quotes or hold control characters.
var (
	looseString = regexp.MustCompile(`(?s)"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`)
	loosePiece  = regexp.MustCompile(`\\.|["\x00-\x1f]`)
)

func strictString(loose []byte) []byte {
	return fmt.Appendf(nil, `"%s"`, loosePiece.ReplaceAllFunc(loose[1:len(loose)-1], func(piece []byte) []byte {
		if last := piece[len(piece)-1]; len(piece) == 1 || last == '\'' {
			return fmt.Appendf(nil, `\u%04x`, last)
		}
		return piece
	}))
}

// jsonAt gives a string as its text, and anything else as Jackson writes it.
func jsonAt(document []byte, steps []jsonStep) any {
	found, err := jx.DecodeBytes(document).Raw()
	if err != nil {
		found, err = jx.DecodeBytes(looseString.ReplaceAllFunc(document, strictString)).Raw()
	}
	for _, step := range steps {
		if err == nil {
			found, err = step.take(jx.DecodeBytes(found))
		}
	}
	if err != nil || found == nil {
		return nil
	}
	d := jx.DecodeBytes(found)
	switch last := len(steps) - 1; {
	case d.Next() == jx.String:
		if text, err := d.Str(); err == nil {
			return text
		}
		return nil
	case d.Next() == jx.Null && last >= 0 && steps[last].key != "":
		return nil
	}
	var out jx.Encoder
	if rewriteJSON(&out, d) != nil {
		return nil
	}
	return out.Bytes()
}

func (s jsonStep) take(d *jx.Decoder) (found jx.Raw, err error) {
	visit := func(d *jx.Decoder, wanted bool) (err error) {
		if !wanted || found != nil {
			return d.Skip()
		}
		found, err = d.Raw()
		return err
	}
	if s.key != "" {
		err = d.ObjBytes(func(d *jx.Decoder, key []byte) error { return visit(d, string(key) == s.key) })
	} else {
		at := -1
		err = d.Arr(func(d *jx.Decoder) error { at++; return visit(d, at == s.index) })
	}
	return found, err
}

func rewriteJSON(out *jx.Encoder, d *jx.Decoder) error {
	switch d.Next() {
	case jx.Object:
		out.ObjStart()
		defer out.ObjEnd()
		return d.Obj(func(d *jx.Decoder, key string) error { out.FieldStart(key); return rewriteJSON(out, d) })
	case jx.Array:
		out.ArrStart()
		defer out.ArrEnd()
		return d.Arr(func(d *jx.Decoder) error { return rewriteJSON(out, d) })
	case jx.String:
		text, err := d.Str()
		out.Str(text)
		return err
	}
	isNumber := d.Next() == jx.Number
	raw, err := d.Raw()
	if raw = bytes.TrimSpace(raw); isNumber && bytes.ContainsAny(raw, ".eE") {
		f, _ := strconv.ParseFloat(string(raw), 64) // too large is infinite, as in Java
		raw = javatext.AppendShortestFloat(nil, f, 64)
	}
	out.Raw(raw)
	return err
}
