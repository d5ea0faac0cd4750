package dashboard

import (
	"context"
	"slices"
	"time"

	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
)

// openSteps is how much of a timeline shows without a click.
const openSteps = 4

// journey is a delivery with what explains it.
type journey struct {
	storage.Delivery
	Event storage.ID
	// To is how the target stands. It is zero for one that has left the
	// settings with nothing owed.
	To control.Target
	// Orphan says that the source or the target has left the settings.
	Orphan bool
	// Later says that a pending delivery is not yet due.
	Later bool
	// Recent and Earlier are the timeline, newest first.
	Recent, Earlier []step
}

// step is an attempt or, if that is nil, an operator's action.
type step struct {
	At      time.Time
	Attempt *storage.Attempt
	Action  storage.Action
	// Dropped counts the attempts just before this one that are not kept.
	Dropped int
}

func (d *Dashboard) journeys(ctx context.Context, event *storage.Event) ([]journey, error) {
	targets, err := d.options.Control.Targets(ctx)
	if err != nil {
		return nil, err
	}
	var journeys []journey
	for _, delivery := range event.Deliveries {
		steps := timeline(delivery, event.Actions)
		open := min(len(steps), openSteps)
		j := journey{
			Delivery: delivery,
			Event:    event.ID,
			Orphan:   d.options.Control.IsOrphan(event.Source, delivery.Target),
			Later:    delivery.Due.After(time.Now()),
			Recent:   steps[:open],
			Earlier:  steps[open:],
		}
		if i := slices.IndexFunc(targets, func(t control.Target) bool { return t.Name == delivery.Target }); i >= 0 {
			j.To = targets[i]
		}
		journeys = append(journeys, j)
	}
	return journeys, nil
}

func timeline(delivery storage.Delivery, actions []storage.Action) []step {
	var steps []step
	previous := 0
	for _, attempt := range delivery.Attempts {
		steps = append(steps, step{At: attempt.At, Attempt: &attempt, Dropped: attempt.Number - previous - 1})
		previous = attempt.Number
	}
	for _, action := range actions {
		if slices.Contains(action.Targets, delivery.Target) {
			steps = append(steps, step{At: action.At, Action: action})
		}
	}
	slices.SortStableFunc(steps, func(a, b step) int { return a.At.Compare(b.At) })
	slices.Reverse(steps)
	return steps
}

// Succeeded reports whether the step is an attempt that the target took.
func (s step) Succeeded() bool { return s.Attempt != nil && s.Attempt.Status/100 == 2 }
