package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/terminal"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/web/api"
	"github.com/hookonce/hookonce/web/client"
)

// An event's ID tells when its request began, not when it was stored, so one
// may turn up behind others already seen. Each poll looks a little way back,
// and now and then a sweep looks back as far as the slowest request can take.
const (
	tailInterval  = 300 * time.Millisecond
	pollLookBack  = 3 * time.Second
	sweepLookBack = 2 * time.Minute
	pollsPerSweep = 15
)

func newTailCommand() *cobra.Command {
	var filter api.Filter
	var last uint
	cmd := clientCommand(&cobra.Command{
		Use:   "tail",
		Short: "Print events as they arrive",
		Example: `  hookonce tail --type 'invoice.*'
  hookonce tail -n 0 --json | jq .provider_id`,
		Args: cobra.NoArgs,
	}, func(ctx context.Context, c console, _ []string) error {
		t := &tailer{console: c, filter: filter, seen: map[storage.ID]bool{}}
		if err := t.follow(ctx, int(last)); ctx.Err() == nil {
			return err
		}
		return nil
	})
	addKindFilters(cmd, &filter)
	cmd.Flags().UintVarP(&last, "limit", "n", 10, "start with the last `N` events")
	return cmd
}

// tailer goes by the events' own times, so this machine's clock does not matter.
type tailer struct {
	console
	filter api.Filter
	seen   map[storage.ID]bool
	newest time.Time
}

func (t *tailer) follow(ctx context.Context, last int) error {
	if err := t.begin(ctx, last); err != nil {
		return err
	}
	t.remark("Waiting for events. Press Ctrl-C to stop.")
	swept, lost := t.newest, false
	for polls := 1; sleepUnlessDone(ctx, tailInterval) == nil; polls++ {
		since, sweep := t.newest.Add(-pollLookBack), polls%pollsPerSweep == 0
		if sweep {
			since = swept.Add(-sweepLookBack)
		}
		before := t.newest
		events, err := t.unseen(ctx, since)
		if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Status < http.StatusInternalServerError {
			return err
		}
		if err != nil && !lost && ctx.Err() == nil {
			t.remark("Still trying: %v", err)
		}
		if lost = err != nil; sweep && !lost {
			swept = before
			maps.DeleteFunc(t.seen, func(id storage.ID, _ bool) bool { return id.Time().Before(since.Add(-time.Second)) })
		}
		if err := t.print(events); err != nil {
			return err
		}
	}
	return nil
}

// begin prints the last few events, and marks those before them as seen.
func (t *tailer) begin(ctx context.Context, last int) error {
	list, err := t.collectEvents(ctx, t.filter, "", last+1)
	if err != nil || len(list.Events) == 0 {
		return err
	}
	oldest := list.Events[len(list.Events)-1]
	events, err := t.unseen(ctx, oldest.ReceivedAt.Add(-sweepLookBack))
	if len(list.Events) > last {
		events = slices.DeleteFunc(events, func(e api.Event) bool { return e.ID.Compare(oldest.ID) <= 0 })
	}
	return cmp.Or(err, t.print(events))
}

// unseen returns, oldest first, the events since a time that it never has before.
func (t *tailer) unseen(ctx context.Context, since time.Time) (events []api.Event, err error) {
	filter := t.filter
	if since.Unix() > 0 {
		filter.Since = since.Format(time.RFC3339Nano)
	}
	for event, err := range t.AllEvents(ctx, filter, api.LargestPage) {
		if err != nil {
			return nil, err
		}
		if !t.seen[event.ID] {
			events = append(events, event)
		}
	}
	for _, event := range events {
		if t.seen[event.ID] = true; event.ReceivedAt.After(t.newest) {
			t.newest = event.ReceivedAt
		}
	}
	slices.Reverse(events)
	return events, nil
}

func (t *tailer) print(events []api.Event) (err error) {
	for _, e := range events {
		if t.json {
			err = terminal.JSON(t.out, e, "")
		} else {
			cell := func(text string) string { return terminal.Line(terminal.Clip(cmp.Or(text, "-"), widestCell)) }
			_, err = fmt.Fprintf(t.out, "%s  %s  %-9s  %-10s  %-32s  %s\n", e.ID, terminal.Time(e.ReceivedAt), e.Status, e.Source, cell(e.Type), cell(e.ProviderID))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
