package decode

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/hudi-go/hudi/internal/column"
)

// groupMarks may stand between thousands, unless they are the decimal mark.
const groupMarks = ".,' \u2019\u00a0\u202f"

// plainNumber rewrites a number without thousands marks and with a decimal
// point. It passes on text that is no number, for its column to refuse.
func (f *csvFormat) plainNumber(text string, whole bool) (string, error) {
	trustPoint := f.DecimalMark == '.' || f.DecimalMark == 0 && !f.pointInDoubt && !whole
	if isPlain(text, trustPoint) {
		return text, nil
	}
	withPoint, pointFits := readNumber(text, ".")
	withComma, commaFits := readNumber(text, ",")
	switch {
	case !pointFits && !commaFits:
		return text, nil
	case pointFits && (f.DecimalMark == '.' || withPoint == withComma):
		return withPoint, nil
	case commaFits && f.DecimalMark == ',':
		return withComma, nil
	case f.DecimalMark != 0:
		return "", fmt.Errorf("%s is not a number with the decimal mark %q", column.Quote(text), f.DecimalMark)
	case !commaFits, trustPoint && !strings.Contains(text, ","):
		return withPoint, nil
	case pointFits:
		return "", fmt.Errorf("%s could be %s or %s: say which with --decimal-mark . or --decimal-mark ,", column.Quote(text), withPoint, withComma)
	case f.pointInDoubt:
		return withComma, nil
	default:
		// Taking it would let a 1.234 elsewhere in the file be misread.
		return "", fmt.Errorf("%s seems to have a decimal comma: if so, pass --decimal-mark ,", column.Quote(text))
	}
}

// isPlain reports whether text has no mark that needs a closer look.
func isPlain(text string, trustPoint bool) bool {
	for _, c := range []byte(text) {
		if c == ',' || c == '\'' || c == ' ' || c >= utf8.RuneSelf || c == '.' && !trustPoint {
			return false
		}
	}
	return true
}

// readNumber returns the plain form of text, if it is a number with that decimal mark.
func readNumber(text, mark string) (string, bool) {
	text = strings.Replace(text, "\u2212", "-", 1)
	unsigned := strings.TrimLeft(text, "+-")
	first, rest := cutDigits(unsigned)
	plain := text[:len(text)-len(rest)]
	if group, size := utf8.DecodeRuneInString(rest); rest[:size] != mark && strings.ContainsRune(groupMarks, group) {
		if first == "" || len(first) > 3 || first[0] == '0' {
			return "", false
		}
		for prefix := rest[:size]; strings.HasPrefix(rest, prefix); {
			var digits string
			if digits, rest = cutDigits(rest[size:]); len(digits) != 3 {
				return "", false
			}
			plain += digits
		}
	}
	fraction := ""
	if after, found := strings.CutPrefix(rest, mark); found {
		fraction, rest = cutDigits(after)
		plain += "." + fraction
	}
	if first == "" && fraction == "" || strings.Trim(rest, "eE+-0123456789") != "" {
		return "", false
	}
	return plain + rest, true
}

// hasDecimalPoint reports whether text is a number only if the point is the decimal mark.
func hasDecimalPoint(text string) bool {
	_, pointFits := readNumber(text, ".")
	_, commaFits := readNumber(text, ",")
	return pointFits && !commaFits && strings.Contains(text, ".")
}

// inferredNumber is the form in which a cell may count as a number when no type
// is known. Unasked, it drops no thousands mark: 192.168.100.200 is no amount.
func (f *csvFormat) inferredNumber(text string) string {
	switch {
	case f.DecimalMark != 0 && strings.ContainsAny(text, ".,"):
		plain, _ := readNumber(text, string(f.DecimalMark))
		return plain
	case f.DecimalMark == 0 && f.pointInDoubt:
		return strings.Replace(text, ",", ".", 1)
	default:
		return text
	}
}
