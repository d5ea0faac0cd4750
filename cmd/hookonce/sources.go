package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/terminal"
)

func newSourcesCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:     "sources",
		Short:   "Show each source's URL and traffic",
		Long:    "Show the URL to register for each source, and its traffic in the last 24 hours.",
		Example: "  hookonce sources",
		Args:    cobra.NoArgs,
	}, func(ctx context.Context, c console, _ []string) error {
		list, err := c.Sources(ctx)
		if err != nil {
			return err
		}
		if c.json {
			return c.printJSON(list)
		}
		table := terminal.NewTable(c.out, "SOURCE", "PROVIDER", "RECEIVED", "REPEATED", "REFUSED", "LAST EVENT", "URL")
		for _, s := range list.Sources {
			table.Row(s.Name, cmp.Or(s.Provider, "(orphaned)"), s.Received, s.Repeated, s.Refused, describeAge(s.LastEventAt), s.URL)
		}
		return table.Flush()
	})
}
