package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/terminal"
)

func newReverifyCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:   "reverify SOURCE",
		Short: "Check refused requests again, and admit the authentic ones",
		Long: `Check a source's refused requests again, under today's settings but as of the
time each arrived. The authentic ones go through the usual dedupe and are
delivered. Run it after fixing a wrong secret.`,
		Example:           "  hookonce reverify github",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeWith(sourceNames),
	}, func(ctx context.Context, c console, args []string) error {
		tally, err := c.Reverify(ctx, args[0])
		if err != nil {
			return err
		}
		if c.json {
			return c.printJSON(tally)
		}
		c.say("Checked %s: %d admitted, %d received before, %d still refused.",
			terminal.Count(tally.Checked, "request"), tally.Admitted, tally.Repeats, tally.StillRefused)
		return nil
	})
}
