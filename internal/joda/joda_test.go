package joda_test

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/hudi-go/hudi/internal/joda"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func format(p *joda.Pattern, t time.Time) string { return string(p.Append(nil, t)) }

func TestFormat(t *testing.T) {
	at := time.Date(2021, 1, 3, 0, 4, 5, 67e6, must(joda.Zone("GMT-3:30")))
	for pattern, want := range map[string]string{
		"yyyy/MM/dd":             "2021/01/03",
		"y yy YYYYY M d DDD":     "2021 21 02021 1 3 003",
		"xxxx-'W'ww-e":           "2020-W53-7",
		"EEE EEEE MMM MMMM":      "Sun Sunday Jan January",
		"H k K h a mm ss":        "0 24 0 12 AM 04 05",
		"S SS SSS SSSSSS":        "0 06 067 067000",
		"Z ZZ":                   "-0330 -03:30",
		"'year='yyyy年 'o''c' ''": "year=2021年 o'c '",
	} {
		if got := format(must(joda.Compile(pattern)), at); got != want {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}

func TestRefusedPatterns(t *testing.T) {
	for _, pattern := range []string{"", "yyyy-MM-ddTHH", "uuuu", "XXX", "z", "ZZZ", "G", "dddddddddd"} {
		if _, err := joda.Compile(pattern); err == nil {
			t.Errorf("%q compiled", pattern)
		}
	}
	if _, err := joda.NewParser([]*joda.Pattern{must(joda.Compile("yyyy-ww"))}, nil); err == nil {
		t.Error("a calendar year and a week were taken to name a day")
	}
}

func TestParse(t *testing.T) {
	const refused = ""
	newYork := must(joda.Zone("EST"))
	for _, c := range []struct {
		pattern, text string
		zone          *time.Location
		want          string
	}{
		{"yyyy-MM-dd", "2024-1-5", nil, "2024-01-05T00:00:00Z"},
		{"yyyyMMddHH", "2024010523", nil, "2024-01-05T23:00:00Z"},
		{"yyyy-MM-dd hh:mm", "2020-01-06 12:12", nil, "2020-01-06T00:12:00Z"},
		{"d MMM yy h a", "5 MARCH 24 1 pm", nil, "2024-03-05T13:00:00Z"},
		{"MM/dd", "02/29", nil, "2000-02-29T00:00:00Z"},
		{"ss.SSSSSS", "01.98765", nil, "1970-01-01T00:00:01.987Z"},
		{"xxxx-ww-e", "2020-53-7", nil, "2021-01-03T00:00:00Z"},
		{"yyyy'T'HHZ", "2020t10+05:30", nil, "2020-01-01T10:00:00+05:30"},
		{"yyyy HHZ", "2020 10Z", newYork, "2020-01-01T05:00:00-05:00"},
		{"yyyy-MM-dd HH:mm", "2024-11-03 01:30", newYork, "2024-11-03T01:30:00-04:00"},
		{"yyyy-MM-dd HH:mm", "2024-03-10 02:30", newYork, refused},
		{"yyyy-MM-dd", "2023-02-29", nil, refused},
		{"yyyy-MM-dd", "2023-02-01 ", nil, refused},
		{"EEE yyyy-MM-dd", "Tue 2024-01-15", nil, refused},
		{"hh", "13", nil, refused},
		{"HHZ", "10+5", nil, refused},
	} {
		got, err := must(joda.NewParser([]*joda.Pattern{must(joda.Compile(c.pattern))}, c.zone)).Parse(c.text)
		if (err != nil) != (c.want == refused) || err == nil && got.Format(time.RFC3339Nano) != c.want {
			t.Errorf("%q as %s: got %v, %v; want %q", c.text, c.pattern, got, err, c.want)
		}
	}
}

func TestZone(t *testing.T) {
	july := time.Date(2024, 7, 1, 0, 0, 0, 0, time.UTC)
	for id, want := range map[string]string{
		"GMT": "+00:00", "GMT+8": "+08:00", "GMT+8:00": "+08:00", "GMT-0330": "-03:30", "GMT+123": "+01:23",
		"Europe/London": "+01:00", "BST": "+06:00", "EST": "-04:00",
	} {
		if got := july.In(must(joda.Zone(id))).Format("-07:00"); got != want {
			t.Errorf("%s: got %s, want %s", id, got, want)
		}
	}
	for _, id := range []string{"", "Local", "localtime", "UTC+8", "+08:00", "GMT+24", "Mars/Olympus"} {
		if _, err := joda.Zone(id); err == nil {
			t.Errorf("%q is taken for a zone", id)
		}
	}
}

// FuzzPattern checks that any pattern gives one text throughout each of its spans.
func FuzzPattern(f *testing.F) {
	zone := must(joda.Zone("Australia/Lord_Howe")) // its clocks move by half an hour
	f.Add("yyyy/MM/dd", int64(-1))
	f.Add("'h='HH Z", int64(1712415600000))
	f.Add("xxww''e a ss.S", int64(1700000000123))
	f.Add("D Z", int64(2_240_568_000_000)) // the last day of a leap year, past the zone's listed changes
	f.Fuzz(func(t *testing.T, pattern string, millis int64) {
		p, err := joda.Compile(pattern)
		if err != nil {
			return
		}
		millis %= 1 << 62
		text := func(millis int64) string { return format(p, time.UnixMilli(millis).In(zone)) }
		from, to := p.Span(time.UnixMilli(millis).In(zone))
		if millis < from || millis >= to || text(from) != text(millis) || text(to-1) != text(millis) {
			t.Errorf("%d gives %q, but its span is from %d (%q) to %d (%q)", millis, text(millis), from, text(from), to, text(to-1))
		}
	})
}

// FuzzParse checks that whatever is parsed can be carried as Unix milliseconds.
func FuzzParse(f *testing.F) {
	f.Add("yyyy-MM-dd'T'HH:mm:ss.SSSZ", "2020-04-01T13:01:33.428+05:30")
	f.Add("EEE, d MMMM yy K a", "Mon, 15 January 24 0 PM")
	f.Add("x-w-e", "999999999-01-1")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		p, err := joda.Compile(pattern)
		if err != nil {
			return
		}
		parser, err := joda.NewParser([]*joda.Pattern{p}, nil)
		if err != nil {
			return
		}
		if got, err := parser.Parse(text); err == nil && !time.UnixMilli(got.UnixMilli()).Equal(got) {
			t.Errorf("%q as %q gives %v", text, pattern, got)
		}
	})
}
