// Command hookonce receives webhooks, drops repeats, and relays each event to
// your services until they take it.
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
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := newRootCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "hookonce:", err)
		os.Exit(1)
	}
}

func newRootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "hookonce",
		Short:         "Receive webhooks once, and relay them until they are taken",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddGroup(&cobra.Group{ID: "run", Title: "Run:"})
	for _, command := range []*cobra.Command{newServeCommand(), newDemoCommand(), newAuditCommand()} {
		command.GroupID = "run"
		root.AddCommand(command)
	}
	addOperatorCommands(root)
	return root
}
