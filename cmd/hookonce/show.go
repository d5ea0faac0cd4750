package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/terminal"
	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/web/api"
	"github.com/hookonce/hookonce/web/client"
)

// shownBody is how many characters of a body are shown unasked.
const shownBody = 4000

func newShowCommand() *cobra.Command {
	var source, copyID string
	var onlyBody bool
	cmd := clientCommand(&cobra.Command{
		Use:   "show ID",
		Short: "Show an event, and what each target answered",
		Long:  "Show an event, by hookonce's ID or the provider's, and what each target answered.",
		Example: `  hookonce show evt_123
  hookonce show evt_123 --body > event.json`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}, func(ctx context.Context, c console, args []string) error {
		ref := client.Ref{ID: args[0], Source: source}
		if onlyBody || copyID != "" {
			return c.showBody(ctx, ref, copyID)
		}
		return c.showEvent(ctx, ref)
	})
	cmd.Flags().StringVar(&source, "source", "", "the source's `NAME`, if several have this ID")
	cmd.Flags().BoolVar(&onlyBody, "body", false, "print only the body: into a file or pipe, byte for byte")
	cmd.Flags().StringVar(&copyID, "copy", "", "print only the body of the differing copy with this `ID`")
	cmd.MarkFlagsMutuallyExclusive("json", "body")
	cmd.MarkFlagsMutuallyExclusive("json", "copy")
	completeFlag(cmd, "source", completeWith(sourceNames))
	return cmd
}

func (c console) showBody(ctx context.Context, ref client.Ref, copyID string) error {
	body, err := c.Body(ctx, ref, copyID)
	if err != nil {
		return err
	}
	if terminal.Is(c.out) {
		body = []byte(terminal.Block(string(body)) + "\n")
	}
	_, err = c.out.Write(body)
	return err
}

func (c console) showEvent(ctx context.Context, ref client.Ref) error {
	event, err := c.Event(ctx, ref)
	if err != nil {
		return err
	}
	if c.json {
		return c.printJSON(event)
	}
	facts := terminal.NewTable(c.out)
	facts.Row("Event", event.ID)
	facts.Row("Provider ID", event.ProviderID)
	facts.Row("Source", event.Source)
	facts.Row("Type", event.Type)
	facts.Row("Status", event.Status)
	facts.Row("Received", terminal.Time(event.ReceivedAt)+" ("+humanize.Time(event.ReceivedAt)+")")
	facts.Row("Repeats", fmt.Sprintf("%d (%d with another body)", event.Duplicates, event.Differing))
	for _, kept := range event.Copies {
		facts.Row("Copy", kept.ID.String()+" at "+terminal.Time(kept.ReceivedAt))
	}
	for _, a := range event.Actions {
		facts.Row("History", fmt.Sprintf("%s %s for %s, by %s", terminal.Time(a.At), a.Action, strings.Join(a.Targets, ", "), a.By))
	}
	if event.Query != "" {
		facts.Row("Query", event.Query)
	}
	facts.Flush()
	if err := c.printDeliveries(ctx, event.Deliveries); err != nil {
		return err
	}

	if event.Damaged {
		c.say("\nThe stored request is damaged, so it can be neither shown nor delivered.")
		return nil
	}
	body, err := c.Body(ctx, client.RefTo(event.ID), "")
	if err != nil {
		return err
	}
	text := readable(relay.Stored(&storage.Payload{Header: event.Headers, Body: body}).Text())
	c.say("")
	printHeaders(c.out, event.Headers)
	c.say("\n%s", terminal.Clip(text, shownBody))
	if utf8.RuneCountInString(text) > shownBody {
		c.remark("For all %s of the body, add --body.", humanize.IBytes(uint64(event.Size)))
	}
	return nil
}

func (c console) printDeliveries(ctx context.Context, deliveries []api.Delivery) error {
	targets, err := c.Targets(ctx)
	if err != nil {
		return err
	}
	states := map[string]control.State{}
	for _, target := range targets.Targets {
		states[target.Name] = target.State
	}
	for _, delivery := range deliveries {
		c.say("\nTo %s: %s%s\n  Key %s", delivery.Target, delivery.Status, explain(delivery, states[delivery.Target]), delivery.IdempotencyKey)
		printAttempts(c.out, delivery)
	}
	return nil
}

// explain says why a delivery was given up, or what it waits for.
func explain(d api.Delivery, target control.State) string {
	switch {
	case d.Orphaned:
		return ", and held because its source or target has left the configuration"
	case d.Error != "":
		return ": " + terminal.Line(d.Error)
	case d.Status != storage.Pending:
		return ""
	case target != control.Active:
		return ", and held because the target is " + string(target)
	case d.NextAttemptAt.After(time.Now()):
		return ", next try at " + terminal.Time(d.NextAttemptAt)
	case d.OrderKey != "":
		return ", after any earlier event with the order key " + terminal.Line(d.OrderKey)
	}
	return ""
}

func printAttempts(out io.Writer, d api.Delivery) {
	attempts := terminal.NewTable(out)
	for _, a := range d.Attempts {
		attempts.Row(fmt.Sprintf("  #%d", a.Number), terminal.Time(a.At), fmt.Sprintf("%.0f ms", a.DurationMS), describeAttempt(a))
	}
	attempts.Flush()
}

// describeAttempt is what the target answered, on one line.
func describeAttempt(a api.Attempt) string {
	if a.Status == 0 {
		return terminal.Line(a.Error)
	}
	text := strings.TrimSpace(fmt.Sprint(a.Status, " ", http.StatusText(a.Status)))
	if reply := strings.Join(strings.Fields(cmp.Or(a.Reply, a.Error)), " "); reply != "" {
		text += ": " + terminal.Clip(reply, 160)
	}
	return terminal.Line(text)
}

func printHeaders(out io.Writer, header http.Header) {
	for _, name := range slices.Sorted(maps.Keys(header)) {
		for _, value := range header[name] {
			fmt.Fprintln(out, terminal.Line(name+": "+value))
		}
	}
}

// readable lays out JSON with its digits and order intact, and names binary data.
func readable(body []byte) string {
	if !utf8.Valid(body) {
		return "(" + humanize.IBytes(uint64(len(body))) + " of binary data)"
	}
	// Deep nesting makes indented JSON grow as the square of its size.
	const indentUpTo = 16 << 10
	var indented bytes.Buffer
	if len(body) <= indentUpTo && json.Indent(&indented, body, "", "  ") == nil {
		body = indented.Bytes()
	}
	return terminal.Block(string(bytes.TrimSpace(body)))
}
