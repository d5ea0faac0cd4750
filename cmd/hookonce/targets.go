package main

import (
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/terminal"
	"github.com/hookonce/hookonce/storage"
)

func newTargetsCommand() *cobra.Command {
	return clientCommand(&cobra.Command{
		Use:     "targets",
		Short:   "Show each target's state and backlog",
		Long:    "Show each target's state and backlog. Success and latency are those of the last hour.",
		Example: "  hookonce targets",
		Args:    cobra.NoArgs,
	}, func(ctx context.Context, c console, _ []string) error {
		list, err := c.Targets(ctx)
		if err != nil {
			return err
		}
		if c.json {
			return c.printJSON(list)
		}
		table := terminal.NewTable(c.out, "TARGET", "HOST", "STATE", "PENDING", "OLDEST", "DEAD", "DELIVERED", "SUCCESS", "LATENCY", "LAST ERROR")
		for _, t := range list.Targets {
			var success, latency string
			if t.Attempts > 0 {
				success, latency = fmt.Sprintf("%d%%", 100*t.Succeeded/t.Attempts), fmt.Sprintf("%.0f ms", t.LatencyMS)
			}
			table.Row(t.Name, t.Host, t.State, t.Deliveries[storage.Pending], describeAge(t.OldestPendingAt),
				t.Deliveries[storage.Dead], t.Deliveries[storage.Delivered], success, latency, terminal.Clip(t.LastError, 80))
		}
		return table.Flush()
	})
}

func describeAge(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return humanize.Time(at)
}
