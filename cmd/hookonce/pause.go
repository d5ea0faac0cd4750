package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/terminal"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/web/api"
	"github.com/hookonce/hookonce/web/client"
)

func newPauseCommand() *cobra.Command {
	return gateCommand("pause", "Hold a target's deliveries; it keeps collecting", "Paused", (*client.Client).Pause)
}

func newResumeCommand() *cobra.Command {
	return gateCommand("resume", "Deliver to a paused target again", "Resumed", (*client.Client).Resume)
}

func gateCommand(name, short, done string, set func(*client.Client, context.Context, string) (api.Target, error)) *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:               name + " TARGET",
		Short:             short,
		Example:           "  hookonce " + name + " billing",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeWith(targetNames),
	}, func(ctx context.Context, c console, args []string) error {
		target, err := set(c.Client, ctx, args[0])
		if err != nil {
			return err
		}
		if c.json {
			return c.printJSON(target)
		}
		c.say("%s %s, with %s pending.", done, target.Name, terminal.Count(target.Deliveries[storage.Pending], "delivery"))
		return nil
	})
}
