package main

import (
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/hudi-go/hudi/internal/manual"
	"github.com/hudi-go/hudi/internal/testkit"
)

const checkout = "../.."

// hudiLines returns the arguments of each hudi command in a block.
func hudiLines(block manual.Block) (lines []string) {
	for line := range strings.Lines(strings.ReplaceAll(block.Text, "\\\n", "")) {
		line, _, _ = strings.Cut(line, " # ")
		if arguments, ok := strings.CutPrefix(strings.TrimPrefix(line, "./"), "hudi "); ok {
			lines = append(lines, strings.TrimSpace(arguments))
		}
	}
	return lines
}

// parseOnly checks a command's name, flags and arguments without running it.
func parseOnly(line string) error {
	cmd, rest, err := newRoot(io.Discard).Find(words(line))
	if err != nil {
		return err
	}
	if err := cmd.ParseFlags(rest); err != nil {
		return err
	}
	return cmd.ValidateArgs(cmd.Flags().Args())
}

func TestTheManualsCommands(t *testing.T) {
	sample := string(testkit.Must(os.ReadFile(checkout + "/examples/orders.csv")))
	for _, block := range manual.Blocks(t, checkout, "sh") {
		for _, line := range hudiLines(block) {
			if err := parseOnly(line); err != nil {
				t.Errorf("%s: hudi %s: %v", block, line, err)
			}
		}
		if block.Run {
			t.Run(block.String(), func(t *testing.T) {
				sh := newShell(t)
				sh.file("orders.csv", ordersCSV)
				sh.file("examples/orders.csv", sample)
				if !strings.Contains(block.Text, "hudi write orders") {
					sh, _ = withOrders(t, "")
				}
				for _, line := range hudiLines(block) {
					sh.ok(line)
				}
			})
		}
	}
}

func TestTheFlagsThatTheManualNamesExist(t *testing.T) {
	commands := newRoot(io.Discard).Commands()
	exists := func(name string) bool {
		return slices.ContainsFunc(commands, func(cmd *cobra.Command) bool { cmd.InitDefaultHelpFlag(); return cmd.Flag(name) != nil })
	}
	flag := regexp.MustCompile("[` ]--([a-z][a-z-]*[a-z])[` =]")
	for _, page := range manual.Pages(t, checkout) {
		for _, match := range flag.FindAllStringSubmatch(page.Prose, -1) {
			if !exists(match[1]) {
				t.Errorf("%s: no command has --%s", page.Path, match[1])
			}
		}
	}
}

func TestTheManualsPropertiesAreUnderstood(t *testing.T) {
	for _, block := range manual.Blocks(t, checkout, "properties") {
		t.Run(block.String(), func(t *testing.T) {
			sh, line := newShell(t), "stream --dry-run --props job.properties"
			sh.file("job.properties", block.Text)
			if !strings.Contains(block.Text, "connector=") { // Flink's options name the table and the source themselves
				line += " --target-base-path orders --source-class JsonKafkaSource"
			}
			if settings := sh.ok(line); strings.Contains("\n"+settings, "\nunknown") {
				t.Error(settings)
			}
		})
	}
}
