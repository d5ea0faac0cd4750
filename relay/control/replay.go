package control

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/relay/expression"
	"github.com/hookonce/hookonce/storage"
)

// replayer works out the replay of one event.
type replayer struct {
	store  storage.Store
	config *configs.Config
	event  *storage.Event
	newKey bool
	// job is empty for a single replay.
	job   string
	input *expression.Input
}

func (r *replayer) action(by string) storage.Action {
	if r.newKey {
		return storage.Action{What: "replay with a new key", By: by}
	}
	return storage.Action{What: "replay", By: by}
}

// load reads the body the first time that an expression may need it.
func (r *replayer) load(ctx context.Context) error {
	if r.input != nil {
		return nil
	}
	payload, err := storage.LoadPayload(ctx, r.store, r.event.ID)
	if errors.Is(err, storage.ErrDamaged) {
		return mistake(Conflict, "%s cannot be replayed: %v", r.event.ID, err)
	}
	if err == nil {
		r.input = relay.Input(r.event, relay.Stored(payload))
	}
	return err
}

// step queues the event for a target that is in the settings.
func (r *replayer) step(ctx context.Context, name string, only ...storage.Status) (step, error) {
	target := r.config.Targets[name]
	undecided := relay.Undecided(r.event.Delivery(name))
	if target.OrderBy != nil || undecided {
		if err := r.load(ctx); err != nil {
			return step{}, err
		}
	}
	if undecided {
		if wanted, failure := relay.Wants(target, r.event, r.input); !wanted {
			return withheld(name, failure), nil
		}
	}
	place, key := relay.Placement(target, r.input), r.key(name)
	return step{target: name, only: only, do: func(d *storage.Delivery, now time.Time) {
		d.Key = cmp.Or(key, d.Key)
		place(d, now)
	}}, nil
}

// withheld settles an undecided delivery that today's `when` does not let
// through: it stays dead if that fails again, and is otherwise discarded.
func withheld(target, failure string) step {
	s := discardStep(target)
	if s.quiet = true; failure != "" {
		s.do = func(d *storage.Delivery, _ time.Time) { d.GiveUp(failure) }
	}
	return s
}

// key is the delivery's new key, or empty if it keeps its own.
func (r *replayer) key(target string) string {
	switch {
	case !r.newKey:
		return ""
	case r.job != "":
		return relay.JobKey(r.event, target, r.job)
	}
	return relay.NewKey()
}

// routed queues the event for all that want it under today's settings.
func (r *replayer) routed(ctx context.Context, only ...storage.Status) (steps []step, err error) {
	if err := r.load(ctx); err != nil {
		return nil, err
	}
	for _, wanted := range relay.Wanted(r.config, r.event, r.input, time.Time{}) {
		s, err := r.step(ctx, wanted.Target, only...)
		if err != nil {
			return nil, err
		}
		if wanted.Status == storage.Dead {
			s.do = func(d *storage.Delivery, _ time.Time) { d.GiveUp(wanted.Error) }
		}
		steps = append(steps, s)
	}
	return steps, nil
}

// Replay says how to send one event again.
type Replay struct {
	// Target is empty for the deliveries that are dead or pending, or, if there
	// are none, for every target that wants the event today.
	Target string
	NewKey bool
	// By goes in the event's history.
	By string
}

// Replay queues an event again, and returns the targets that it will go to.
func (c *Control) Replay(ctx context.Context, event *storage.Event, replay Replay) ([]string, error) {
	r := &replayer{store: c.store, config: c.config(), event: event, newKey: replay.NewKey}
	steps, err := r.single(ctx, replay.Target)
	if err != nil {
		return nil, err
	}
	targets, err := c.carryOut(ctx, &edit{event: event.ID, action: r.action(replay.By), steps: steps})
	if err == nil && len(targets) == 0 {
		err = mistake(Conflict, "nothing was sent: `when` still fails, or is now false and so the delivery was discarded")
	}
	return targets, err
}

func (r *replayer) single(ctx context.Context, named string) (steps []step, err error) {
	if r.config.Sources[r.event.Source] == nil {
		return nil, mistake(Conflict, "the source %s has left the configuration; put it back to deliver its events", r.event.Source)
	}
	if named != "" {
		if err := checkTarget(r.config, named); err != nil {
			return nil, err
		}
		s, err := r.step(ctx, named)
		return []step{s}, err
	}

	var orphans []string
	for _, delivery := range r.event.Deliveries {
		switch {
		case delivery.Status.Finished():
		case r.config.Targets[delivery.Target] == nil:
			orphans = append(orphans, delivery.Target)
		default:
			s, err := r.step(ctx, delivery.Target)
			if err != nil {
				return nil, err
			}
			steps = append(steps, s)
		}
	}
	if len(steps) > 0 {
		return steps, nil
	}
	if len(orphans) > 0 {
		return nil, mistake(Conflict, "the target %s has left the configuration; name another, or discard the delivery", strings.Join(orphans, ", "))
	}
	if steps, err = r.routed(ctx); err == nil && len(steps) == 0 {
		err = mistake(Conflict, "no target wants this event; name one to send it there all the same")
	}
	return steps, err
}

func checkTarget(config *configs.Config, name string) error {
	if config.Targets[name] == nil {
		return mistake(NotFound, "no target is named %q; the targets are: %s", name, strings.Join(config.TargetNames(), ", "))
	}
	return nil
}
