package control

import (
	"context"
	"slices"
	"time"

	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/storage"
)

// edit is an action on one event, worked out ahead so that applying it on the
// store's writer is quick.
type edit struct {
	event  storage.ID
	action storage.Action
	steps  []step
	erase  bool
	// applied is the targets whose step applied, once the edit has.
	applied []string
}

// step is what an edit does to one delivery.
type step struct {
	target string
	// only, if set, is the statuses from which the step still makes sense,
	// with the empty one for no delivery.
	only []storage.Status
	do   func(*storage.Delivery, time.Time)
	// quiet leaves the step out of what is reported.
	quiet bool
}

func (e *edit) change() storage.Change { return storage.Change{Event: e.event, Apply: e.apply} }

func (e *edit) apply(event *storage.Event) storage.Fate {
	e.applied = nil
	if e.erase {
		for _, delivery := range event.Deliveries {
			e.applied = append(e.applied, delivery.Target)
		}
		return storage.Erased
	}
	if job := e.action.Job; job != "" {
		if i := slices.IndexFunc(event.Actions, func(a storage.Action) bool { return a.Job == job }); i >= 0 {
			e.applied = event.Actions[i].Targets
			return storage.Unchanged // the job got this far before it was interrupted
		}
	}
	action := e.action
	action.At = time.Now()
	for _, s := range e.steps {
		delivery := event.Delivery(s.target)
		var status storage.Status
		if delivery != nil {
			status = delivery.Status
		}
		if s.only != nil && !slices.Contains(s.only, status) {
			continue
		}
		if delivery == nil {
			event.Deliveries = append(event.Deliveries, storage.Delivery{Target: s.target, Key: relay.Key(event, s.target)})
			delivery = event.Delivery(s.target)
		}
		s.do(delivery, action.At)
		e.applied = append(e.applied, s.target)
	}
	if e.skipped() {
		return storage.Unchanged
	}
	action.Targets = e.applied
	event.Log(action)
	return storage.Changed
}

func (e *edit) skipped() bool { return len(e.applied) == 0 && !e.erase }

// touched is the targets to report.
func (e *edit) touched() []string {
	return slices.DeleteFunc(slices.Clone(e.applied), func(target string) bool {
		return slices.ContainsFunc(e.steps, func(s step) bool { return s.quiet && s.target == target })
	})
}

func discardStep(target string) step {
	unfinished := []storage.Status{storage.Pending, storage.Dead}
	return step{target: target, only: unfinished, do: func(d *storage.Delivery, _ time.Time) { d.Finish(storage.Discarded) }}
}

// Discard gives up an event's dead and pending deliveries, or the one to the
// target named, and returns their targets.
func (c *Control) Discard(ctx context.Context, event *storage.Event, target, by string) ([]string, error) {
	if target != "" && event.Delivery(target) == nil {
		return nil, mistake(NotFound, "the event has no delivery to %q", target)
	}
	e := &edit{event: event.ID, action: storage.Action{What: "discard", By: by}}
	for _, delivery := range event.Deliveries {
		if target == "" || delivery.Target == target {
			e.steps = append(e.steps, discardStep(delivery.Target))
		}
	}
	return c.carryOut(ctx, e)
}

// Erase removes an event with its bodies, headers and replies. Its dedupe
// record stays, so a repeat is still not delivered.
func (c *Control) Erase(ctx context.Context, event *storage.Event, by string) error {
	_, err := c.carryOut(ctx, &edit{event: event.ID, action: storage.Action{What: "erase", By: by}, erase: true})
	return err
}

func (c *Control) carryOut(ctx context.Context, e *edit) ([]string, error) {
	if err := c.store.Update(ctx, e.change()); err != nil {
		return nil, err
	}
	if e.skipped() {
		return nil, mistake(Conflict, "no delivery is dead or pending any more, so nothing was done")
	}
	c.log.Info("operator action", "action", e.action.What, "event", e.event, "targets", e.applied, "by", e.action.By)
	return e.touched(), nil
}
