package manual

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hudi-go/hudi/internal/testkit"
)

// The blocks become functions of one program, since linking takes most of the time.
func TestGoBlocksCompileAndRun(t *testing.T) {
	blocks := append(Blocks(t, root, "go"), tourBlocks()...)
	program := string(testkit.Must(os.ReadFile("testdata/context.go")))
	for _, block := range blocks {
		program += fmt.Sprintf("\nfunc init() { blocks[%q] = func() error {\n//line %s:%d\n%s\nreturn nil } }\n",
			block.String(), block.Path, block.Line, withChecks(t, block))
	}
	source, binary := filepath.Join(t.TempDir(), "main.go"), filepath.Join(t.TempDir(), "blocks.exe")
	if err := os.WriteFile(source, []byte(program), 0o666); err != nil {
		t.Fatal(err)
	}
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s -w", "-o", binary, source).CombinedOutput(); err != nil {
		t.Fatalf("%v; testdata/context.go declares what a block may take for granted\n%s", err, out)
	}
	for _, block := range slices.DeleteFunc(blocks, func(b Block) bool { return !b.Run }) {
		t.Run(block.String(), func(t *testing.T) {
			run := exec.CommandContext(t.Context(), binary, block.String())
			run.Dir = t.TempDir()
			if out, err := run.CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}

// tourBlocks returns the indented code of doc.go's comment.
func tourBlocks() (blocks []Block) {
	path, inCode := testkit.Must(filepath.Abs(root+"/doc.go")), false
	for i, line := range strings.Split(string(testkit.Must(os.ReadFile(path))), "\n") {
		code, isCode := strings.CutPrefix(line, "//\t")
		if isCode && !inCode {
			blocks = append(blocks, Block{Path: path, Line: i + 1})
		}
		if inCode = isCode || inCode && line == "//"; inCode {
			blocks[len(blocks)-1].Text += code + "\n"
		}
	}
	return blocks
}

// withChecks adds what the manual leaves out for brevity: each variable is used, and each err is checked. Lines keep their numbers.
func withChecks(t *testing.T, block Block) string {
	const before = "package p; func _() {"
	file, err := parser.ParseFile(token.NewFileSet(), "", before+block.Text+"}", parser.SkipObjectResolution)
	if err != nil {
		t.Fatalf("%s: %v", block, err)
	}
	checks := map[int]string{}
	checkAt := func(at token.Pos, assigned ...ast.Expr) {
		for _, expr := range assigned {
			if name, ok := expr.(*ast.Ident); ok && name.Name != "_" {
				checks[int(at-file.FileStart)-len(before)] += fmt.Sprintf("; check(%s);", name.Name)
			}
		}
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.RangeStmt:
			checkAt(node.Body.Lbrace+1, node.Key, node.Value)
		case *ast.BlockStmt:
			for _, statement := range node.List {
				if assignment, ok := statement.(*ast.AssignStmt); ok {
					checkAt(assignment.End(), assignment.Lhs...)
				}
			}
		}
		return true
	})
	text := block.Text
	for _, at := range slices.Backward(slices.Sorted(maps.Keys(checks))) {
		text = text[:at] + checks[at] + text[at:]
	}
	return text
}
