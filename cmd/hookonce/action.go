package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/terminal"
	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/web/api"
	"github.com/hookonce/hookonce/web/client"
)

// action is what replay, discard and erase have in common: each takes IDs, or
// else a filter that it counts and confirms first.
type action struct {
	verb control.Verb
	// done is the verb's past, as it starts a sentence.
	done    string
	request api.BulkRequest
	yes     bool
	// one acts on a single event.
	one func(context.Context, console, client.Ref) (api.Result, error)
}

// actionReport is what an action prints as JSON: a job, or results by ID.
type actionReport struct {
	*api.Job
	Results []api.Result   `json:"results,omitzero"`
	Answers []targetAnswer `json:"answers,omitzero"`
}

func (a *action) addFlags(cmd *cobra.Command) *cobra.Command {
	addFilters(cmd, &a.request.Filter)
	cmd.Flags().BoolVar(&a.request.DryRun, "dry-run", false, "say what would be touched, and change nothing")
	cmd.Flags().BoolVarP(&a.yes, "yes", "y", false, "with filters: do not ask first")
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	return cmd
}

func (a *action) run(ctx context.Context, c console, ids []string) error {
	report, err := a.perform(ctx, c, ids)
	return errors.Join(err, report.printTo(c))
}

// perform reports what it has done even when it also fails.
func (a *action) perform(ctx context.Context, c console, ids []string) (report actionReport, err error) {
	switch filter := a.request.Filter; {
	case len(ids) == 0 && filter == api.Filter{}:
		err = fmt.Errorf("say which events to %s: give IDs, or filters such as --status dead", a.verb)
	case len(ids) == 0:
		report.Job, err = a.byFilter(ctx, c)
	case filter != api.Filter{Source: filter.Source, Target: filter.Target}:
		err = errors.New("give either IDs or filters; only --source and --target go with IDs")
	default:
		report.Results, err = a.byID(ctx, c, ids)
	}
	return report, err
}

func (r actionReport) printTo(c console) error {
	if !c.json || r.Job == nil && r.Results == nil {
		return nil
	}
	return c.printJSON(r)
}

// byID finds every event before it acts on any, so that a wrong ID stops all.
func (a *action) byID(ctx context.Context, c console, ids []string) (results []api.Result, err error) {
	var events []api.Event
	found := map[storage.ID]bool{}
	for _, id := range ids {
		event, err := c.Event(ctx, client.Ref{ID: id, Source: a.request.Source})
		if err != nil {
			return nil, err
		}
		if !found[event.ID] {
			found[event.ID], events = true, append(events, event.Event)
		}
	}
	if a.request.DryRun {
		c.remark("Would %s %s. Nothing was changed.", a.verb, terminal.Count(len(events), "event"))
		if c.json {
			return nil, c.printJSON(api.EventList{Events: events})
		}
		return nil, printEvents(c.out, events)
	}

	var failures []error
	for _, event := range events {
		result, err := a.one(ctx, c, client.RefTo(event.ID))
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", event.ID, err))
			if _, refused := errors.AsType[*client.Error](err); !refused {
				break
			}
			continue
		}
		if results = append(results, result); !c.json {
			c.say("%s %s%s.", a.done, result.ID, describeReach(result.Targets, result.Rejections))
		}
	}
	return results, errors.Join(failures...)
}

// describeReach says whose deliveries an action touches, and how many refused requests.
func describeReach(targets []string, rejections int) (text string) {
	if len(targets) > 0 {
		text = " (" + strings.Join(slices.Sorted(slices.Values(targets)), ", ") + ")"
	}
	if rejections > 0 {
		text += " and " + terminal.Count(rejections, "refused request")
	}
	return text
}
