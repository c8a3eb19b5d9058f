// Hudi writes, reads and looks after Apache Hudi tables, with no JVM.
//
// Run "hudi help" for its commands.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
	_ "time/tzdata" // tables name zones that a bare container lacks

	"github.com/spf13/cobra"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)   // a second signal does not wait for the rollback
	signal.Ignore(syscall.SIGPIPE) // a closed pipe is an error, so that temporary files are removed
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// run executes a command line and returns the exit status.
func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	if isTerminal(stderr) {
		bar := newProgressBar(stderr, time.Now)
		defer bar.erase()
		if stderr = bar.sharedWith(stderr); isTerminal(stdout) {
			stdout = bar.sharedWith(stdout)
		}
	}
	root := newRoot(results{stdout})
	root.SetArgs(args)
	root.SetIn(stdin)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if err == nil || errors.Is(err, errOutputClosed) {
		return 0
	}
	_, _ = fmt.Fprintln(stderr, "hudi:", err) // there is nowhere else to report to
	return 1
}

func newRoot(stdout io.Writer) *cobra.Command {
	root := &cobra.Command{
		Use:   "hudi",
		Short: "Write, read and look after Apache Hudi tables",
		Long: `Write, read and look after Apache Hudi tables.

TABLE is a path or a URL. Results go to standard output, and logs and errors to standard error.`,
		Example: `  hudi write orders orders.csv --key id --partition day --ordering ts
  hudi read orders --where "status = 'paid'"
  hudi timeline orders`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(stdout) // before the completion commands are made, which keep it
	root.PersistentFlags().BoolP(verboseFlag, "v", false, "also log an inferred schema, retries, rollbacks and services")
	root.SetFlagErrorFunc(usageError)
	root.AddCommand(
		writeCommand(), streamCommand(), syncCommand(), readCommand(), deleteCommand(), timelineCommand(), configureCommand(),
		compactCommand(), clusterCommand(), cleanCommand(), savepointCommand(), restoreCommand(),
		showCommand(), statsCommand(), verifyCommand(), consumersCommand(), purgeCommand(), dropMetadataCommand(), dropIndexCommand(),
		versionCommand(),
	)
	root.Version = version()
	root.SetVersionTemplate("{{.Version}}\n")
	addCompletion(root)
	return root
}

func usageError(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%w\nUsage: %s\nRun '%s --help' for more", err, cmd.UseLine(), cmd.CommandPath())
}

// arguments accepts from least to most positional arguments.
func arguments(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return usageError(cmd, errors.New("an argument is missing"))
		case len(args) > most:
			return usageError(cmd, fmt.Errorf("unexpected argument %q", args[most]))
		}
		return nil
	}
}
