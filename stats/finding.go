package stats

import (
	"encoding/csv"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Kind is a class of finding.
type Kind string

// The kinds.
const (
	// CompactionDue is logs that the table's own trigger says should have been compacted.
	CompactionDue Kind = "compaction-due"
	// SmallFiles is a partition with enough small files of a like size to be clustered.
	SmallFiles Kind = "small-files"
	// SkewedPartition is one of ten times the median size, whose many files are mostly new and not clustered.
	SkewedPartition Kind = "skewed-partition"
	// DefaultPartition is a fifth of the table, or more, in rows whose partition value is null or empty.
	DefaultPartition Kind = "default-partition"
	// OldSavepoint is one that holds back archival.
	OldSavepoint Kind = "old-savepoint"
	// LaggingConsumer is one that holds back cleaning.
	LaggingConsumer Kind = "lagging-consumer"
	// StuckInstant is a write or service whose writer has stopped, or a plan that nobody runs.
	StuckInstant Kind = "stuck-instant"
	// NoRetention is old files on another engine's table, which that engine does not clean.
	NoRetention Kind = "no-retention"
	// CleaningDue is old files or instants on a table whose cleaning is manual.
	CleaningDue Kind = "cleaning-due"
)

// Finding is something that makes a table slow or large.
type Finding struct {
	Kind   Kind   `json:"kind"`
	Detail string `json:"detail"`
	// Fix is a command line for a POSIX shell. Detail says what is lost by it, if anything.
	Fix string `json:"fix"`

	steps []step
}

// At returns the finding with a Fix that names the table by another path or URL, such as one with an endpoint.
func (f Finding) At(table string) Finding {
	if strings.HasPrefix(table, "-") {
		table = "./" + table
	}
	lines := make([]string, len(f.steps))
	for i, s := range f.steps {
		lines[i] = "hudi " + s.command
		for _, word := range append([]string{table}, s.args...) {
			lines[i] += " " + shellWord(word)
		}
		if s.output != "" {
			lines[i] += " > " + shellWord(s.output)
		}
	}
	f.Fix = strings.Join(lines, " && ")
	return f
}

// step is one run of the command on the table.
type step struct {
	command string
	args    []string
	output  string // a file for its results
}

func hudi(command string, args ...string) step { return step{command: command, args: args} }

var plainWord = regexp.MustCompile(`^[\w./-][\w./:=,+@%-]*$`)

// shellWord quotes text so that a shell takes it as it is, and a terminal does not act on it.
func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	if utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
	}
	// No quote is left inside, so a shell too old for $'…' also takes it as one word.
	var escaped strings.Builder
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' {
			fmt.Fprintf(&escaped, `\%03o`, b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return "$'" + escaped.String() + "'"
}

// inPartitions returns the flag that names some partitions, whose value is a line of CSV.
func inPartitions(paths ...string) []string {
	var line strings.Builder
	_ = csv.NewWriter(&line).WriteAll([][]string{paths}) // a builder cannot fail
	return []string{"--partitions", strings.TrimSuffix(line.String(), "\n")}
}
