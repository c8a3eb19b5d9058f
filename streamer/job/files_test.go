package job

import (
	"maps"
	"strings"
	"testing"
)

const spellings = "a=1\r\n  b : two words \n! no\n#c=3\nd x=y\n'e' = 'it''s',\nf=one \\\n  two\ng=\\d+\nh\n"

func TestPropertiesAsPeopleWriteThem(t *testing.T) {
	want := map[string]string{"a": "1", "b": "two words", "d": "x=y", "e": "it's", "f": "one two", "g": `\d+`, "h": ""}
	if got := maps.Collect(propertiesIn(spellings)); !maps.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func FuzzProperties(f *testing.F) {
	f.Add(spellings)
	f.Fuzz(func(t *testing.T, text string) {
		for key, value := range propertiesIn(text) {
			if strings.ContainsAny(key+value, "\r\n") {
				t.Errorf("%q=%q spans lines", key, value)
			}
		}
	})
}
