package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/web/api"
	"github.com/hookonce/hookonce/web/client"
)

func newEraseCommand() *cobra.Command {
	a := &action{verb: control.VerbErase, done: "Erased"}
	a.one = func(ctx context.Context, c console, ref client.Ref) (api.Result, error) { return c.Erase(ctx, ref) }
	return a.addFlags(clientCommand(&cobra.Command{
		Use:   "erase [ID...]",
		Short: "Remove events for good",
		Long: `Remove events for good, delivered or not, with their bodies, headers, copies and
replies, and the refused requests that match. Dedupe records stay, so a repeat
of an erased event is still not delivered.`,
		Example: `  hookonce erase evt_123
  hookonce erase -q ada@example.com --dry-run`,
	}, func(ctx context.Context, c console, ids []string) error {
		if len(ids) > 0 && a.request.Target != "" {
			return errors.New("an event is erased for all its targets; to give up one delivery, use `hookonce discard`")
		}
		return a.run(ctx, c, ids)
	}))
}
