package main

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hudi-go/hudi/table"
	"github.com/hudi-go/hudi/timeline"
)

// addCompletion adds the commands that print a shell's script, and completes the other commands' arguments.
func addCompletion(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		cmd.ValidArgsFunction = completeArgument
	}
	root.InitDefaultCompletionCmd()
	examples := map[string]string{
		"bash": "  source <(hudi completion bash)", "zsh": "  source <(hudi completion zsh)", "fish": "  hudi completion fish | source",
		"powershell": "  hudi completion powershell | Out-String | Invoke-Expression",
	}
	completion, _, _ := root.Find([]string{"completion"}) // it has just been added
	completion.Example = "  hudi completion bash > ~/.local/share/bash-completion/completions/hudi"
	for _, shell := range completion.Commands() {
		shell.Example = examples[shell.Name()]
	}
}

// completeWith offers these words, and no file names, as a flag's value.
func completeWith(cmd *cobra.Command, flag string, words []string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // it fails only for a flag that is not defined
}

// listedWord matches a class such as JsonDFSSource, or a constant such as BULK_INSERT.
var listedWord = regexp.MustCompile(`\b[A-Z]\w*[A-Z]\w*\b`)

// completeFromUsage offers, for each of HoodieStreamer's flags that chooses among words, those that its help lists.
func completeFromUsage(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if slices.Contains([]string{"TYPE", "MODE", "OP", "CLASS", "CLASSES"}, f.Value.Type()) {
			completeWith(cmd, f.Name, listedWord.FindAllString(f.Usage, -1))
		}
	})
}

// completeArgument goes by the name that the command's usage line gives the next argument.
func completeArgument(cmd *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	names := strings.Fields(cmd.Use)[1:]
	switch {
	case len(args) == 0 && len(names) > 0:
		return nil, cobra.ShellCompDirectiveFilterDirs
	case slices.Contains(names, "FILE..."):
		return nil, cobra.ShellCompDirectiveDefault
	case len(args) == 1 && strings.Contains(cmd.Use, "INSTANT"):
		return recentInstants(cmd, args[0]), cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
	return nil, cobra.ShellCompDirectiveNoFileComp
}

// recentInstants returns the active timeline's commits or, for a restore, its savepoints, newest first.
func recentInstants(cmd *cobra.Command, pathOrURL string) (times []cobra.Completion) {
	ctx, cancel := context.WithTimeout(cmd.Context(), 3*time.Second) // someone is waiting at a prompt
	defer cancel()
	cmd.SetContext(ctx)
	_ = onTable(func(ctx context.Context, t *table.Table, _ []string) error {
		line, err := t.Timeline(ctx)
		if err != nil {
			return err
		}
		instants := line.Commits()
		if cmd.Name() == "restore" {
			instants = line.Select(func(i timeline.Instant) bool { return i.Action == timeline.Savepoint })
		}
		for _, instant := range slices.Backward(instants) {
			times = append(times, cobra.CompletionWithDesc(instant.Time, string(instant.Action)))
		}
		return nil
	})(cmd, []string{pathOrURL}) // a table that cannot be opened has nothing to offer
	return times
}
