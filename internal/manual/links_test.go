package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const root = "../.."

var (
	link        = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuation = regexp.MustCompile(`[^\pL\pN_ -]`)
)

// anchorOf follows GitHub's rule.
func anchorOf(title string) string {
	return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title), ""), " ", "-")
}

func TestLinksLeadSomewhere(t *testing.T) {
	pages, anchors := Pages(t, root), map[string]bool{}
	for _, page := range pages {
		for _, match := range heading.FindAllStringSubmatch(page.Prose, -1) {
			anchors[page.Path+"#"+anchorOf(match[1])] = true
		}
	}
	linked := map[string]bool{}
	for _, page := range pages {
		for _, match := range link.FindAllStringSubmatch(page.Prose, -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			target := page.Path
			file, anchor, hasAnchor := strings.Cut(match[1], "#")
			if file != "" {
				target = filepath.Join(filepath.Dir(page.Path), file)
			}
			if _, err := os.Stat(target); err != nil || hasAnchor && !anchors[target+"#"+anchor] {
				t.Errorf("%s: there is no %s", page.Path, match[1])
			}
			linked[target] = linked[target] || filepath.Base(page.Path) == "README.md"
		}
	}
	for _, page := range pages {
		if filepath.Base(filepath.Dir(page.Path)) == "docs" && !linked[page.Path] {
			t.Errorf("the README does not link to %s", page.Path)
		}
	}
}
