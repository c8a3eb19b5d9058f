// Package manual reads the README and the other Markdown pages, for the tests that keep them true.
//
// Every block of Go is compiled, and every hudi command is parsed. A block whose fence says "run"
// after its language is also run, so it must end by itself and need no server.
package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Page is a Markdown file.
type Page struct {
	Path string // absolute
	// Prose is the text outside the blocks.
	Prose  string
	Blocks []Block
}

// Block is fenced code.
type Block struct {
	Path     string
	Line     int // of the first line of Text
	Language string
	Run      bool
	Text     string
}

func (b Block) String() string { return fmt.Sprintf("%s:%d", filepath.Base(b.Path), b.Line) }

// Pages returns the pages of the checkout at root.
func Pages(t testing.TB, root string) (pages []Page) {
	root, err := filepath.Abs(root)
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range []string{".", "docs", "examples"} {
		paths, _ := filepath.Glob(filepath.Join(root, folder, "*.md")) // the pattern is well formed
		if len(paths) == 0 {
			t.Fatalf("no pages in %s", filepath.Join(root, folder))
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			pages = append(pages, parse(path, string(text)))
		}
	}
	return pages
}

// Blocks returns all the pages' blocks in a language.
func Blocks(t testing.TB, root, language string) (blocks []Block) {
	for _, page := range Pages(t, root) {
		blocks = append(blocks, slices.DeleteFunc(page.Blocks, func(b Block) bool { return b.Language != language })...)
	}
	if len(blocks) == 0 {
		t.Fatalf("no blocks of %s", language)
	}
	return blocks
}

func parse(path, text string) Page {
	page := Page{Path: path}
	var open *Block
	for i, line := range strings.Split(text, "\n") {
		switch info, isFence := strings.CutPrefix(strings.TrimSpace(line), "```"); {
		case isFence && open == nil:
			language, mode, _ := strings.Cut(info, " ")
			open = &Block{Path: path, Line: i + 2, Language: language, Run: mode == "run"}
		case isFence:
			page.Blocks, open = append(page.Blocks, *open), nil
		case open != nil:
			open.Text += line + "\n"
		default:
			page.Prose += line + "\n"
		}
	}
	return page
}
