package syntax

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

type tokenKind uint8

const (
	end    tokenKind = iota
	word             // a keyword or a bare name
	quoted           // a name that cannot be a keyword
	text
	number
	symbol
)

type token struct {
	kind tokenKind
	text string
	at   int // the offset in the script
}

var (
	numberToken = regexp.MustCompile(`^(?i)((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)(bd|[lsydf])?`)
	wordToken   = regexp.MustCompile(`^[\pL_][\pL\p{Nd}_]*`)
	nameToken   = regexp.MustCompile("^`(?:[^`]|``)+`")
	symbolToken = regexp.MustCompile(`^(?:<=>|<=|>=|<>|!=|==|\|\||->|[-+*/%=<>(),.;:\[\]&|^~!])`)
	codeEscape  = regexp.MustCompile(`^(?:(?:\\u[[:xdigit:]]{4})+|\\U[[:xdigit:]]{8}|\\[01][0-7]{2})`)
)

func tokenize(script string) []token {
	if !utf8.ValidString(script) {
		Fail("the query is not UTF-8")
	}
	var tokens []token
	for rest := skipBlank(script); rest != ""; rest = skipBlank(rest) {
		t, size := firstToken(rest)
		if t.at = len(script) - len(rest); size == 0 {
			Fail("%s: unexpected text, or a quote or comment that is not closed", place(script, t.at))
		}
		tokens, rest = append(tokens, t), rest[size:]
	}
	return append(tokens, token{at: len(script)})
}

// place describes an offset for a message.
func place(script string, at int) string {
	if at == len(script) {
		return "at the end"
	}
	near, _, _ := strings.Cut(script[at:], "\n")
	return "line " + strconv.Itoa(1+strings.Count(script[:at], "\n")) + ", at " + strconv.Quote(strings.ToValidUTF8(near[:min(len(near), 24)], ""))
}

func skipBlank(s string) string {
	for {
		s = strings.TrimLeftFunc(s, func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
		if strings.HasPrefix(s, "--") {
			s = strings.TrimLeftFunc(s, func(r rune) bool { return r != '\n' && r != '\r' })
		} else if size := commentSize(s); size > 0 {
			s = s[size:]
		} else {
			return s
		}
	}
}

// commentSize measures the bracketed comment, with those nested in it, that s begins with.
func commentSize(s string) int {
	for i, depth := 0, 0; i < len(s); i++ {
		switch {
		case strings.HasPrefix(s[i:], "/*"):
			i, depth = i+1, depth+1
		case depth == 0:
			return 0
		case strings.HasPrefix(s[i:], "*/"):
			if i, depth = i+1, depth-1; depth == 0 {
				return i + 1
			}
		}
	}
	return 0
}

// firstToken returns a size of 0 if s begins with no token.
func firstToken(s string) (t token, size int) {
	isQuote := func(i int) bool { return i < len(s) && (s[i] == '\'' || s[i] == '"') }
	switch {
	case strings.HasPrefix(s, "/*"):
		return token{}, 0
	case strings.HasPrefix(s, Source):
		return token{kind: quoted, text: Source}, len(Source)
	case isQuote(0):
		return stringToken(s)
	case (s[0] == 'r' || s[0] == 'R') && isQuote(1):
		if raw, _, closed := strings.Cut(s[2:], s[1:2]); closed {
			return token{kind: text, text: raw}, len(raw) + 3
		}
		return token{}, 0
	}
	if m := nameToken.FindString(s); m != "" {
		return token{kind: quoted, text: strings.ReplaceAll(m[1:len(m)-1], "``", "`")}, len(m)
	}
	if m := wordToken.FindString(s); m != "" {
		return token{kind: word, text: m}, len(m)
	}
	if m := numberToken.FindString(s); m != "" && !wordToken.MatchString(s[len(m):]) {
		return token{kind: number, text: m}, len(m)
	}
	m := symbolToken.FindString(s)
	return token{kind: symbol, text: m}, len(m)
}

// escapes leaves \% and \_ for LIKE to read. Any other character stands for itself.
var escapes = map[byte]string{'0': "\x00", 'b': "\b", 'n': "\n", 'r': "\r", 't': "\t", 'Z': "\x1a", '%': `\%`, '_': `\_`}

func stringToken(s string) (token, int) {
	var out []byte
	for i := 1; i < len(s); i++ {
		if s[i] == s[0] {
			return token{kind: text, text: string(out)}, i + 1
		}
		if s[i] != '\\' || i+1 == len(s) {
			out = append(out, s[i])
		} else if m := codeEscape.FindString(s[i:]); m != "" {
			out, i = append(out, decodeEscape(m)...), i+len(m)-1
		} else if i++; escapes[s[i]] != "" {
			out = append(out, escapes[s[i]]...)
		} else {
			out = append(out, s[i])
		}
	}
	return token{}, 0
}

// decodeEscape decodes what codeEscape has matched.
func decodeEscape(m string) string {
	code := func(digits string, base int) rune {
		n, _ := strconv.ParseInt(digits, base, 32) // out of range gives no valid rune either
		return rune(n)
	}
	switch m[1] {
	case 'U':
		return string(code(m[2:], 16))
	case 'u':
		var units []uint16
		for digits := range strings.SplitSeq(m[2:], `\u`) {
			units = append(units, uint16(code(digits, 16)))
		}
		return string(utf16.Decode(units))
	}
	return string(code(m[1:], 8))
}
