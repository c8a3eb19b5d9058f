package main

import (
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"syscall"

	"github.com/spf13/cobra"
)

var errOutputClosed = errors.New("the output is closed")

// results tells a reader that has seen enough, such as head, from a broken pipe
// to storage, which is a failure.
type results struct{ io.Writer }

func (r results) Write(p []byte) (int, error) {
	n, err := r.Writer.Write(p)
	if errors.Is(err, syscall.EPIPE) {
		err = errOutputClosed
	}
	return n, err
}

// printLine prints a result as one line of JSON.
func printLine(cmd *cobra.Command, result any) error { return printJSON(cmd, result, "") }

// printDocument prints a result as indented JSON.
func printDocument(cmd *cobra.Command, result any) error { return printJSON(cmd, result, "  ") }

func printJSON(cmd *cobra.Command, result any, indent string) error {
	out := json.NewEncoder(cmd.OutOrStdout())
	out.SetEscapeHTML(false)
	out.SetIndent("", indent)
	return out.Encode(result)
}

const verboseFlag = "verbose"

func logger(cmd *cobra.Command) *slog.Logger {
	level := slog.LevelWarn
	if verbose, _ := cmd.Flags().GetBool(verboseFlag); verbose {
		level = slog.LevelInfo
	}
	return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: level}))
}
