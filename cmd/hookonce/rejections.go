package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/terminal"
)

func newRejectionsCommand() *cobra.Command {
	var limit int
	cmd := clientCommand(&cobra.Command{
		Use:               "rejections [SOURCE]",
		Short:             "List refused requests, and why they were refused",
		Example:           "  hookonce rejections stripe",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeWith(sourceNames),
	}, func(ctx context.Context, c console, source []string) error {
		list, err := c.Rejections(ctx, strings.Join(source, ""), limit)
		switch {
		case err != nil:
			return err
		case c.json:
			return c.printJSON(list)
		case list.Total == 0:
			c.remark("No refused requests are kept.")
			return nil
		}
		defer c.remark("%d of %s. Once the settings are right, `hookonce reverify SOURCE` admits the authentic ones.",
			len(list.Rejections), terminal.Count(list.Total, "refused request"))
		table := terminal.NewTable(c.out, "TIME", "SOURCE", "CLIENT", "CAUSE", "DIAGNOSIS")
		for _, r := range list.Rejections {
			table.Row(terminal.Time(r.At), r.Source, r.Client, r.Cause, r.Diagnosis)
		}
		return table.Flush()
	})
	cmd.Flags().IntVarP(&limit, "limit", "n", 20, "list the newest `N`")
	return cmd
}
