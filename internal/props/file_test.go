package props

import (
	"maps"
	"testing"
	"unicode/utf8"
)

func TestReadsJavasSyntax(t *testing.T) {
	got, err := Parse([]byte("#comment\n! too\na\\ b = c\\:d\\\n   e\nlatin:\xe9\nemoji=\\uD83D\\uDE00\nnot.an.escape=\\\\uD83D\\\\uDE00\nliteral=${HOME}\nempty=\n"))
	want := Properties{"a b": "c:de", "latin": "é", "emoji": "😀", "not.an.escape": `\uD83D\uDE00`, "literal": "${HOME}", "empty": ""}
	if err != nil || !maps.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestChecksumIsJavas(t *testing.T) {
	if got := (Properties{keyDatabase: "default", keyName: "v8_trips_8i3u1d"}).checksum(); got != "1197752875" {
		t.Errorf("got %s", got)
	}
}

func FuzzRoundTrip(f *testing.F) {
	f.Add("a key", " {\"json\":\"😀\\n#!=\"}\n")
	f.Fuzz(func(t *testing.T, key, value string) {
		_, _ = Parse([]byte(key + value)) // anything but a panic
		if key == "" || !utf8.ValidString(key) || !utf8.ValidString(value) {
			return
		}
		want := Properties{key: value}
		if got, err := Parse(want.Format("comment")); err != nil || !maps.Equal(got, want) {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
