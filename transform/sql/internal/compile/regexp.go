package compile

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hudi-go/hudi/schema"
	"github.com/hudi-go/hudi/transform/sql/internal/syntax"
)

// javaRegexp matches as java.util.regex does, for the patterns that need no backtracking.
type javaRegexp struct {
	*regexp.Regexp
	source string
	// afterOne matches just after the first character, with the same groups.
	afterOne         *regexp.Regexp
	dollar, boundary bool // it has $, or \b or \B
}

const lineEnds = "\n\r\u0085\u2028\u2029"

var (
	regexpPiece = regexp.MustCompile(`(?s)\\Q.*?(?:\\E|$)|\\u[[:xdigit:]]{4}|\\.|\(\?[a-zA-Z-]+|\[\^?\]?|&&|.`)
	// These escapes mean the same in both languages, as do escaped symbols.
	sharedEscape  = regexp.MustCompile(`^\\([^[:alnum:]]|[dDwWtnrfaAzpPxQ])`)
	unicodeEscape = regexp.MustCompile(`\\[upPx]`)
)

func compileRegexp(v value) *javaRegexp {
	re := &javaRegexp{source: v.mustString()}
	inClass, dotAll := false, strings.HasPrefix(re.source, "(?s)")
	translated := regexpPiece.ReplaceAllStringFunc(re.source, func(piece string) string {
		switch {
		case piece == `\s` && inClass:
			return `[:space:]`
		case piece == `\S` && inClass:
			return `[:^space:]`
		case piece == `\s`:
			return `[[:space:]]`
		case piece == `\S`:
			return `[[:^space:]]`
		case piece == `\b`, piece == `\B`:
			re.boundary = true
		case piece == "(?i" && (!isASCII(re.source) || unicodeEscape.MatchString(re.source)):
			syntax.Refuse("(?i) beyond ASCII, in the regular expression %q,", re.source)
		case strings.HasPrefix(piece, `\u`):
			return `\x{` + piece[2:] + `}`
		case piece[0] == '\\' && !sharedEscape.MatchString(piece), inClass && (piece[0] == '[' || piece == "&&"),
			!inClass && strings.HasPrefix(piece, "(?") && piece != "(?i" && (piece != "(?s" || !dotAll):
			syntax.Refuse("%s in the regular expression %q", piece, re.source)
		case inClass:
			inClass = piece != "]"
		case piece[0] == '[':
			inClass = true
		case piece == "." && !dotAll:
			return "[^" + lineEnds + "]"
		case piece == "$":
			re.dollar = true
		}
		return piece
	})
	var err error
	if re.Regexp, err = regexp.Compile(translated); err == nil {
		re.afterOne, err = regexp.Compile(`^(?s:.)(?:` + translated + `)`)
	}
	if err != nil {
		syntax.Refuse("the regular expression %q (%v)", re.source, err)
	}
	return re
}

// call applies f to text, unless Java would see that differently: its $ matches before a last line end, and its \b knows all letters.
func (re *javaRegexp) call(c *compiler, key string, result *schema.Type, f func(string) any, text value) value {
	return c.callGo(fmt.Sprintf("%q %q", key, re.source), result, func(r row) any {
		if last, _ := utf8.DecodeLastRuneInString(r.text(0)); re.dollar && strings.ContainsRune(lineEnds, last) {
			return fmt.Errorf(`the $ of %q is not supported on text that ends with a line break: use \\z`, re.source)
		}
		if re.boundary && strings.ContainsFunc(r.text(0), isWideWordPart) {
			return fmt.Errorf(`the \b of %q is not supported on letters beyond ASCII`, re.source)
		}
		return f(r.text(0))
	}, c.coerce(text, stringType))
}

func isWideWordPart(r rune) bool {
	return r >= utf8.RuneSelf && unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mn)
}

// matches adds the empty matches that follow others at once, which Go leaves out.
func (re *javaRegexp) matches(s string) [][]int {
	found := re.FindAllStringSubmatchIndex(s, -1)
	all := make([][]int, 0, len(found))
	for i, m := range found {
		if all = append(all, m); m[0] == m[1] || i+1 < len(found) && found[i+1][0] == m[1] {
			continue
		}
		_, size := utf8.DecodeLastRuneInString(s[:m[1]])
		if empty := re.afterOne.FindStringSubmatchIndex(s[m[1]-size:]); empty != nil {
			for j := range empty {
				if empty[j] >= 0 {
					empty[j] = m[1]
				}
			}
			all = append(all, empty)
		}
	}
	return all
}

func group(s string, match []int, n int) string {
	if match == nil || match[2*n] < 0 {
		return ""
	}
	return s[match[2*n]:match[2*n+1]]
}

func rlike(c *compiler, args []value) value {
	re := compileRegexp(args[1])
	return re.call(c, "rlike", booleanType, func(s string) any { return re.MatchString(s) }, args[0])
}

func regexpExtract(c *compiler, args []value) value {
	re, n := compileRegexp(args[1]), args[2].mustInt()
	if n < 0 || n > re.NumSubexp() {
		syntax.Fail("the regular expression %q has no group %d", re.source, n)
	}
	return re.call(c, fmt.Sprint("extract", n), stringType, func(s string) any { return group(s, re.FindStringSubmatchIndex(s), n) }, args[0])
}

var replacementPiece = regexp.MustCompile(`(?s)\\.|\$\d*|\\`)

func regexpReplace(c *compiler, args []value) value {
	re := compileRegexp(args[1])
	template := replacementPiece.ReplaceAllStringFunc(args[2].mustString(), func(piece string) string {
		if piece[0] == '\\' && len(piece) > 1 {
			return strings.ReplaceAll(piece[1:], "$", "$$")
		}
		// A reference takes as many digits as still name a group.
		n, digits := 0, piece[1:]
		for digits != "" && 10*n+int(digits[0]-'0') <= re.NumSubexp() {
			n, digits = 10*n+int(digits[0]-'0'), digits[1:]
		}
		if digits == piece[1:] {
			syntax.Fail("%s in the replacement %s names no group", piece, args[2].sql)
		}
		return fmt.Sprintf("${%d}%s", n, digits)
	})
	return re.call(c, "replace"+template, stringType, func(s string) any {
		out, done := make([]byte, 0, len(s)), 0
		for _, m := range re.matches(s) {
			out, done = re.ExpandString(append(out, s[done:m[0]]...), template, s, m), m[1]
		}
		return append(out, s[done:]...)
	}, args[0])
}

func split(c *compiler, args []value) value {
	re, limit := compileRegexp(args[1]), args[2].mustInt()
	if re.source == "" && limit > 0 {
		syntax.Refuse("split with an empty pattern and a limit")
	}
	return re.call(c, fmt.Sprint("split", limit), listOf(stringType), func(s string) any {
		if re.source == "" && s != "" {
			return strings.Split(s, "")
		}
		var parts []string
		done := 0
		for _, m := range re.matches(s) {
			if m[1] > 0 && len(parts)+1 != limit {
				parts, done = append(parts, s[done:m[0]]), m[1]
			}
		}
		return append(parts, s[done:])
	}, args[0])
}
