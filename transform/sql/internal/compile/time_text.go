package compile

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"time"
)

// The forms that a cast reads.
var (
	dateText      = regexp.MustCompile(`(?s)^([+-]?\d{4,7})(?:-(\d\d?)(?:-(\d\d?)(?:[ T].*)?)?)?$`)
	timestampText = regexp.MustCompile(`^([+-]?\d{4,6})(?:-(\d\d?)(?:-(\d\d?)(?:[ T](\d\d?)(?::(\d\d?)(?::(\d\d?)(?:\.(\d*))? *([^\d. ].*)?)?)?)?)?)?$`)
	// Spark puts a bare time of day on today's date, and reads these words in literals.
	timeOfDayText = regexp.MustCompile(`^T?\d\d?:\d`)
	timeWord      = regexp.MustCompile(`^(?i)\s*(epoch|now|today|yesterday|tomorrow)\b`)
)

// clock is the fields of a time, not yet checked.
type clock struct{ year, month, day, hour, minute, second, nanos int }

func (c clock) time() (time.Time, bool) {
	t := time.Date(c.year, time.Month(c.month), c.day, c.hour, c.minute, c.second, c.nanos, time.UTC)
	return t, int(t.Month()) == c.month && t.Day() == c.day && c.hour < 24 && c.minute < 60 && c.second < 60
}

// atoi reads digits that a pattern has matched, and gives 0 for none.
func atoi(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

func nanosOf(fraction string) int { return atoi((fraction + "000000000")[:9]) }

func dayOf(m []string) clock {
	return clock{year: atoi(m[1]), month: atoi(cmp.Or(m[2], "1")), day: atoi(cmp.Or(m[3], "1"))}
}

func parseDate(s string) any {
	if m := dateText.FindStringSubmatch(s); m != nil {
		if t, ok := dayOf(m).time(); ok {
			return t
		}
	}
	return nil
}

func parseTimestamp(s string, local bool) any {
	m := timestampText.FindStringSubmatch(s)
	if m == nil && timeOfDayText.MatchString(s) {
		return fmt.Errorf("a time without a date, such as %q, is not supported", s)
	} else if m == nil {
		return nil
	}
	c := dayOf(m)
	c.hour, c.minute, c.second, c.nanos = atoi(m[4]), atoi(m[5]), atoi(m[6]), nanosOf(m[7])
	wall, ok := c.time()
	zone, err := parseZone(cmp.Or(m[8], "Z"))
	switch {
	case !ok || err != nil:
		return nil
	case local || zone == time.UTC:
		return wall
	}
	return fromWallClock(wall, zone)
}
