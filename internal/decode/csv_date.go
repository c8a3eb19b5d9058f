package decode

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/hudi-go/hudi/internal/column"
)

// DateOrder says how to read a date of numbers that ends with the year.
type DateOrder string

// The orders. With neither, a date must make sense in only one of them, or have
// dots, which are day first wherever they are used.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

var (
	clockAtEnd = regexp.MustCompile(`(?i)(?:^|[ ,T]+)(\d\d?):(\d\d)(:\d\d(?:[.,]\d+)?)?[ \x{202f}]*([AP]M)? *(?:Z|UTC|GMT)? *([+-]\d\d(?::?\d\d)?)?$`)
	weekday    = regexp.MustCompile(`(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +`)
	// The year has four digits, because two leave the century open.
	yearFirst = regexp.MustCompile(`^(\d{4})[-/. ](\d\d?|\pL+)[-/. ](\d\d?)$|^(\d{4})(\d\d)(\d\d)$`)
	yearLast  = regexp.MustCompile(`^(\d\d?|\pL+)(?:st|nd|rd|th)?([-/. ]) ?(\d\d?|\pL+)(?:st|nd|rd|th)?[-/., ] ?(\d{4})$`)
)

// isoForm respells a date, a time of day or both in ISO 8601, without checking
// that the result is valid. It fails only if text is ambiguous.
func (o DateOrder) isoForm(text string) (string, error) {
	date, clock := text, ""
	if parts := clockAtEnd.FindStringSubmatch(text); parts != nil {
		hour, _ := strconv.Atoi(parts[1])
		if half := strings.ToUpper(parts[4]); half != "" && hour > 12 {
			return text, nil
		} else if half != "" {
			if hour %= 12; half == "PM" {
				hour += 12
			}
		}
		date, clock = text[:len(text)-len(parts[0])], fmt.Sprintf("%02d:%s%s%s", hour, parts[2], cmp.Or(parts[3], ":00"), parts[5])
	}
	if date == "" {
		return clock, nil
	}
	year, month, day, ambiguous := o.readDate(weekday.ReplaceAllString(date, ""))
	if ambiguous {
		return "", fmt.Errorf("%s could be %d %v or %d %v: say which with --date-order %s or --date-order %s",
			column.Quote(text), day, time.Month(month), month, time.Month(day), DayFirst, MonthFirst)
	}
	return strings.TrimSpace(fmt.Sprintf("%s-%02d-%02d %s", year, month, day, clock)), nil
}

// readDate leaves the month 0 if date is not one, and puts the day first if it is ambiguous.
func (o DateOrder) readDate(date string) (year string, month, day int, ambiguous bool) {
	if parts := yearFirst.FindStringSubmatch(date); parts != nil {
		day, _ = strconv.Atoi(parts[3] + parts[6])
		month, _ = monthNumber(parts[2] + parts[5])
		return parts[1] + parts[4], month, day, false
	}
	parts := yearLast.FindStringSubmatch(date)
	if parts == nil {
		return "", 0, 0, false
	}
	first, firstNamed := monthNumber(parts[1])
	second, secondNamed := monthNumber(parts[3])
	switch year = parts[4]; {
	case firstNamed && secondNamed:
		return year, 0, 0, false
	case firstNamed, !secondNamed && (o == MonthFirst || o == "" && second > 12 && parts[2] != "."):
		return year, first, second, false
	default:
		settled := secondNamed || o == DayFirst || parts[2] == "." || first > 12 || first == second || min(first, second) == 0
		return year, second, first, !settled
	}
}

// monthNumber reads a number, or else a month's English name, which may be cut short.
func monthNumber(text string) (n int, named bool) {
	if n, err := strconv.Atoi(text); err == nil {
		return n, false
	}
	for month := time.January; month <= time.December && len(text) >= 3; month++ {
		if name := month.String(); len(text) <= len(name) && strings.EqualFold(name[:len(text)], text) {
			return int(month), true
		}
	}
	return 0, true
}
