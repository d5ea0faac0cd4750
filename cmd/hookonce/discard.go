package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/web/api"
	"github.com/hookonce/hookonce/web/client"
)

func newDiscardCommand() *cobra.Command {
	a := &action{verb: control.VerbDiscard, done: "Discarded"}
	a.one = func(ctx context.Context, c console, ref client.Ref) (api.Result, error) {
		return c.Discard(ctx, ref, api.DiscardRequest{Target: a.request.Target})
	}
	return a.addFlags(clientCommand(&cobra.Command{
		Use:   "discard [ID...]",
		Short: "Give up dead or pending deliveries",
		Long:  "Give up dead or pending deliveries. The events stay until retention removes them,\nand can be replayed until then.",
		Example: `  hookonce discard evt_123 --target billing
  hookonce discard --status dead --until 7d`,
	}, a.run))
}
