// Package cli is the linkfleet command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/inert"
	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/internal/version"
)

// Exit statuses. The operator does not retry a Job that ends with exitBadInput.
const (
	exitFailure     = 1
	exitBadInput    = 2
	exitInterrupted = 130
)

// Main runs the command line, and returns the exit status.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal kills.

	started := false
	root := New()
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		err := errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups())
		started = err == nil
		return err
	}
	command, err := root.ExecuteContextC(progress.To(ctx, os.Stderr))
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		fmt.Fprintln(os.Stderr, "linkfleet: interrupted")
		return exitInterrupted
	case !started:
		fmt.Fprintf(os.Stderr, "linkfleet: %v\nRun `%s --help` for usage.\n", err, command.CommandPath())
		return exitBadInput
	}
	fmt.Fprintln(os.Stderr, "linkfleet:", inert.Lines(err.Error()))
	if fault.IsInput(err) {
		return exitBadInput
	}
	return exitFailure
}

// New builds the tree of commands.
func New() *cobra.Command {
	root := &cobra.Command{
		Use:           "linkfleet",
		Short:         "Find the names in text, in about 100 languages, and link them to a knowledge base",
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(indexCommand(), linkCommand(), batchCommand(), candidatesCommand(), serveCommand(), planCommand(), evalCommand(), gateCommand(),
		trainCommand(), modelCommand(), wikipediaCommand())
	return root
}

// group is a command that only holds others.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(c *cobra.Command, _ []string) error { return c.Help() }}
	command.AddCommand(commands...)
	return command
}

func required(command *cobra.Command, flags ...string) *cobra.Command {
	for _, flag := range flags {
		cobra.CheckErr(command.MarkFlagRequired(flag))
	}
	return command
}
