// Command hookbench measures a hookonce binary under load and under faults. It starts the server
// on loopback, plays both provider and target over HTTP, and accounts for every event.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := rootCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "hookbench:", err)
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	var o options
	root := loadCommand(&o)
	root.SilenceUsage, root.SilenceErrors = true, true
	root.CompletionOptions.DisableDefaultCmd = true
	o.register(root)
	root.AddCommand(backlogCommand(&o), faultCommand(&o), baselineCommand())
	return root
}

// scenario makes a command of a run that ends in a report. A broken guarantee fails the command.
func scenario(o *options, use, short string, run func(context.Context) (report, error)) *cobra.Command {
	return &cobra.Command{
		Use:   use,
		Short: short,
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := o.validate(); err != nil {
				return err
			}
			found, err := run(cmd.Context())
			if err != nil {
				return err
			}
			if err := found.print(cmd.OutOrStdout(), o.json); err != nil {
				return err
			}
			return found.Hookonce.Faults.err()
		},
	}
}
