package main

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/terminal"
	"github.com/hookonce/hookonce/web/api"
)

// widestCell keeps one long ID or type from stretching a whole table.
const widestCell = 48

func newEventsCommand() *cobra.Command {
	var filter api.Filter
	var cursor string
	var limit int
	cmd := clientCommand(&cobra.Command{
		Use:   "events",
		Short: "List events, newest first",
		Example: `  hookonce events --status dead
  hookonce events --type 'invoice.*' --since 2h
  hookonce events -q cus_123 --json`,
		Args: cobra.NoArgs,
	}, func(ctx context.Context, c console, _ []string) error {
		list, err := c.collectEvents(ctx, filter, cursor, limit)
		switch {
		case err != nil:
			return err
		case c.json:
			return c.printJSON(list)
		case len(list.Events) == 0:
			c.remark("No events match.")
			return nil
		case list.Next != "":
			defer c.remark("For older events, raise --limit or add --cursor %s", list.Next)
		}
		return printEvents(c.out, list.Events)
	})
	addFilters(cmd, &filter)
	cmd.Flags().IntVarP(&limit, "limit", "n", 50, "list at most `N` events")
	cmd.Flags().StringVar(&cursor, "cursor", "", "go on after the event with this `ID`")
	return cmd
}

// collectEvents reads pages until it has enough. A search may take many.
func (c console) collectEvents(ctx context.Context, filter api.Filter, cursor string, limit int) (api.EventList, error) {
	if limit < 1 {
		return api.EventList{}, errors.New("--limit must be 1 or more")
	}
	bar := terminal.Progress(c.aside, "Searching", -1, false)
	defer bar.Close()
	list := api.EventList{Events: []api.Event{}, Next: cursor}
	for {
		page, err := c.Events(ctx, filter, list.Next, min(limit-len(list.Events), api.LargestPage))
		list.Events, list.Next = append(list.Events, page.Events...), page.Next
		if err != nil || list.Next == "" || len(list.Events) >= limit {
			return list, err
		}
		if !page.SearchedTo.IsZero() {
			bar.Describe("Searched back to " + terminal.Time(page.SearchedTo))
		}
		_ = bar.Add(len(page.Events))
	}
}

func printEvents(out io.Writer, events []api.Event) error {
	table := terminal.NewTable(out, "ID", "RECEIVED", "SOURCE", "TYPE", "PROVIDER ID", "STATUS", "REPEATS", "TARGETS")
	for _, e := range events {
		table.Row(e.ID, terminal.Time(e.ReceivedAt), e.Source, terminal.Clip(e.Type, widestCell), terminal.Clip(e.ProviderID, widestCell),
			e.Status, e.Duplicates, listTargets(e))
	}
	return table.Flush()
}

// listTargets gives a delivery's status only where it is not the event's.
func listTargets(event api.Event) string {
	var names []string
	for _, delivery := range event.Deliveries {
		name := delivery.Target
		if delivery.Orphaned {
			name += "(orphaned)"
		} else if delivery.Status != event.Status {
			name += "(" + string(delivery.Status) + ")"
		}
		names = append(names, name)
	}
	return strings.Join(names, ",")
}
