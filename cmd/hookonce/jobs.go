package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/terminal"
)

func newJobsCommand() *cobra.Command {
	var cancel string
	cmd := clientCommand(&cobra.Command{
		Use:     "jobs",
		Short:   "List the last day's bulk jobs, or cancel one",
		Example: "  hookonce jobs\n  hookonce jobs --cancel 01JGXQ5V8Y3Z2K7M4N6P9R0STW",
		Args:    cobra.NoArgs,
	}, func(ctx context.Context, c console, _ []string) error {
		if cancel != "" {
			if _, err := c.Cancel(ctx, cancel); err != nil {
				return err
			}
		}
		list, err := c.Jobs(ctx)
		if err != nil {
			return err
		}
		if c.json {
			return c.printJSON(list)
		}
		table := terminal.NewTable(c.out, "ID", "STARTED", "ACTION", "STATE", "DONE", "SKIPPED", "TOTAL", "BY")
		for _, job := range list.Jobs {
			table.Row(job.ID, terminal.Time(job.StartedAt), job.Action, job.State, job.Events, job.Skipped, job.Total, job.By)
		}
		return table.Flush()
	})
	cmd.Flags().Var((*filterValue)(&cancel), "cancel", "first cancel the job with this `ID`")
	return cmd
}
