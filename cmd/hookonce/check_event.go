package main

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/terminal"
	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/storage"
)

// eventTrial takes one event through the server's own routing, offline.
type eventTrial struct {
	file, source, eventType string
	headers                 []string
	json                    bool
}

type trialReport struct {
	Source     string        `json:"source"`
	ProviderID string        `json:"provider_id"`
	Type       string        `json:"type"`
	Targets    []trialTarget `json:"targets"`
}

// trialTarget is what one target would get. Error is why its delivery would be dead.
type trialTarget struct {
	Name     string      `json:"name"`
	Host     string      `json:"host"`
	Wanted   bool        `json:"wanted"`
	Error    string      `json:"error,omitempty"`
	OrderKey string      `json:"order_key,omitempty"`
	Headers  http.Header `json:"headers,omitempty"`
	Body     string      `json:"body,omitempty"`
}

func (t *eventTrial) run(cmd *cobra.Command, config *configs.Config) error {
	names := config.SourceNames()
	if t.source == "" && len(names) == 1 {
		t.source = names[0]
	}
	source := config.Sources[t.source]
	if source == nil {
		return fmt.Errorf("say with --source which of these the event is from: %s", strings.Join(names, ", "))
	}
	request, err := readRequest(cmd, t.file)
	if err != nil {
		return err
	}
	if err := cmp.Or(setHeaders(request.Header, t.headers), request.Inflate(source.MaxBody)); err != nil {
		return err
	}
	// Signing a copy adds the headers that the provider would, and leaves our body alone.
	signed := *request
	signed.URL = source.URL
	_ = source.Provider.Sign(&signed, time.Now()) // a public key cannot sign, and need not here
	identity, err := source.Provider.Identify(request)
	if err != nil {
		return fmt.Errorf("the event would be refused: %w; give it with --header", err)
	}
	source.Provider.Redact(request)

	now := time.Now()
	event := &storage.Event{ID: storage.NewID(now), Source: source.Name, ProviderID: identity.ID, Type: cmp.Or(t.eventType, identity.Type), ReceivedAt: now}
	relay.Route(config, event, request)
	report := trialReport{Source: event.Source, ProviderID: event.ProviderID, Type: event.Type, Targets: []trialTarget{}}
	for _, name := range config.TargetNames() {
		report.Targets = append(report.Targets, tryTarget(config.Targets[name], source.Provider, event, request))
	}
	if t.json {
		return terminal.JSON(cmd.OutOrStdout(), report, "  ")
	}
	report.print(cmd.OutOrStdout())
	return nil
}

func tryTarget(target *configs.Target, sender *provider.Provider, event *storage.Event, request *provider.Request) trialTarget {
	result := trialTarget{Name: target.Name, Host: target.Host()}
	delivery := event.Delivery(target.Name)
	if delivery == nil {
		return result
	}
	if result.Wanted, result.Error = true, delivery.Error; result.Error != "" {
		return result
	}
	out, err := relay.Compose(target, relay.Message{Event: event, Request: request, Provider: sender, Key: delivery.Key, Attempt: 1}, event.ReceivedAt)
	if err != nil {
		result.Error = err.Error()
		return result
	}
	// The settings' headers may be credentials, and a signature is one for this body.
	unsigned := request.Header.Clone()
	sender.Unsign(unsigned)
	for name, values := range out.Header {
		plain := slices.Equal(values, unsigned[name]) || strings.HasPrefix(name, "Hookonce-") ||
			strings.EqualFold(name, target.KeyHeader) || name == "Content-Type" || name == "User-Agent"
		if !plain || target.Headers[name] != nil {
			out.Header[name] = []string{"(hidden)"}
		}
	}
	result.OrderKey, result.Headers, result.Body = delivery.OrderKey, out.Header, string(out.Text())
	return result
}

func (r trialReport) print(out io.Writer) {
	facts := terminal.NewTable(out)
	facts.Row("Source", r.Source)
	facts.Row("Provider ID", cmp.Or(r.ProviderID, "none found"))
	facts.Row("Type", r.Type)
	facts.Flush()
	for _, target := range r.Targets {
		fmt.Fprintf(out, "\n%s (%s) ", target.Name, target.Host)
		switch {
		case !target.Wanted:
			fmt.Fprintln(out, "would not get it: its sources, types or when do not match.")
			continue
		case target.Error != "":
			fmt.Fprintln(out, "would have a dead delivery:", terminal.Line(target.Error))
			continue
		case target.OrderKey != "":
			fmt.Fprintf(out, "would get it, in order under the key %s:\n", terminal.Line(target.OrderKey))
		default:
			fmt.Fprintln(out, "would get it:")
		}
		printHeaders(out, target.Headers)
		fmt.Fprintf(out, "\n%s\n", readable([]byte(target.Body)))
	}
}
