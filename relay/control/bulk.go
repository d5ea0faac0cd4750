package control

import (
	"context"
	"errors"
	"iter"
	"strings"
	"time"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/storage"
)

// bulkPage is how many events go into one commit.
const bulkPage = 256

// Verb is what a bulk order does.
type Verb string

// The verbs.
const (
	VerbReplay  Verb = "replay"
	VerbDiscard Verb = "discard"
	VerbErase   Verb = "erase"
)

// Order is an action on every event in a selection. A replay or discard
// touches only the deliveries that have the selection's target and status.
type Order struct {
	Verb Verb `json:"verb"`
	Selection
	NewKey bool `json:"new_key,omitempty"`
	// To replays to this target instead, unless it has taken the event already.
	// Deliveries to a target that has left the settings are then discarded.
	To string `json:"to,omitempty"`
}

// Redacted is the order as it may be shown or kept, and not fit to carry out.
// It lacks an erasure's text, which is often the very thing to be forgotten.
func (o Order) Redacted() Order {
	if o.Verb == VerbErase {
		o.Text = ""
	}
	return o
}

// Tally is what an order has touched, or would.
type Tally struct {
	Events int64 `json:"events"`
	// Targets counts deliveries by where they go.
	Targets map[string]int64 `json:"targets"`
	// Skipped counts the selected events that the order does not apply to.
	Skipped int64 `json:"skipped"`
}

func (o Order) check(config *configs.Config) error {
	switch {
	case o.Verb != VerbReplay && o.Verb != VerbDiscard && o.Verb != VerbErase:
		return mistake(Invalid, "%q is not a bulk action; use replay, discard or erase", o.Verb)
	case o.Verb != VerbReplay && (o.NewKey || o.To != ""):
		return mistake(Invalid, "a new key or another target makes sense only for a replay")
	case o.Filter == storage.Filter{} && strings.TrimSpace(o.Text) == "":
		return mistake(Invalid, "a bulk %s needs a filter; for every event, give a start time long ago", o.Verb)
	case o.To != "":
		if err := checkTarget(config, o.To); err != nil {
			return err
		}
	case o.Verb == VerbReplay && o.Target != "" && config.Targets[o.Target] == nil:
		return mistake(Conflict, "the target %q is not in the configuration; say which target to replay to instead", o.Target)
	}
	return o.Selection.check()
}

// DryRun counts what an order would touch, and changes nothing.
func (c *Control) DryRun(ctx context.Context, order Order) (Tally, error) {
	if err := order.check(c.config()); err != nil {
		return Tally{}, err
	}
	tally := Tally{Targets: map[string]int64{}}
	for page, err := range c.walk(ctx, order.upTo(time.Now()), storage.ID{}) {
		if err != nil {
			return Tally{}, err
		}
		for _, event := range page.Events {
			e, err := c.plan(ctx, order, event, storage.Action{})
			if err != nil {
				return Tally{}, err
			}
			e.apply(event) // to our own copy
			tally.add(e)
		}
	}
	return tally, nil
}

// walk goes oldest first, so that replays keep their order.
func (c *Control) walk(ctx context.Context, selection Selection, after storage.ID) iter.Seq2[Page, error] {
	return func(yield func(Page, error) bool) {
		query := storage.Query{Filter: selection.Filter, OldestFirst: true, After: after, Limit: bulkPage}
		for {
			page, err := c.page(ctx, query, selection.Text)
			if err = errors.Join(err, ctx.Err()); !yield(page, err) || err != nil || page.Next.IsZero() {
				return
			}
			query.After = page.Next
		}
	}
}

// plan returns the event's edit, perhaps with nothing to do.
func (c *Control) plan(ctx context.Context, order Order, event *storage.Event, action storage.Action) (*edit, error) {
	e := &edit{event: event.ID, action: action, erase: order.Verb == VerbErase}
	e.action.What = string(order.Verb)
	switch order.Verb {
	case VerbDiscard:
		for _, delivery := range order.selected(event) {
			e.steps = append(e.steps, discardStep(delivery.Target))
		}
	case VerbReplay:
		r := &replayer{store: c.store, config: c.config(), event: event, newKey: order.NewKey, job: action.Job}
		steps, err := r.bulk(ctx, order)
		if _, skip := errors.AsType[*Error](err); err != nil && !skip {
			return nil, err
		}
		e.steps, e.action.What = steps, r.action("").What
	}
	return e, nil
}

func (o Order) selected(event *storage.Event) (deliveries []storage.Delivery) {
	for _, delivery := range event.Deliveries {
		if (o.Target == "" || delivery.Target == o.Target) && (o.Status == "" || delivery.Status == o.Status) {
			deliveries = append(deliveries, delivery)
		}
	}
	return deliveries
}

func (r *replayer) bulk(ctx context.Context, order Order) (steps []step, err error) {
	switch {
	case r.config.Sources[r.event.Source] == nil:
		return nil, nil
	case order.To != "":
		return r.redirected(ctx, order)
	case len(r.event.Deliveries) == 0:
		return r.routed(ctx, "")
	}
	for _, delivery := range order.selected(r.event) {
		if r.config.Targets[delivery.Target] != nil {
			s, err := r.step(ctx, delivery.Target, delivery.Status)
			if err != nil {
				return nil, err
			}
			steps = append(steps, s)
		}
	}
	return steps, nil
}

func (r *replayer) redirected(ctx context.Context, order Order) ([]step, error) {
	if r.config.Targets[order.To] == nil {
		return nil, nil
	}
	s, err := r.step(ctx, order.To, "", storage.Dead, storage.Discarded)
	if err != nil {
		return nil, err
	}
	steps := []step{s}
	for _, delivery := range order.selected(r.event) {
		if r.config.Targets[delivery.Target] == nil {
			orphan := discardStep(delivery.Target)
			orphan.quiet = true
			steps = append(steps, orphan)
		}
	}
	return steps, nil
}

func (t *Tally) add(edits ...*edit) {
	for _, e := range edits {
		if e.skipped() {
			t.Skipped++
			continue
		}
		t.Events++
		for _, target := range e.touched() {
			t.Targets[target]++
		}
	}
}
