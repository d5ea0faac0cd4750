package control

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/storage"
)

// State is why a target is getting deliveries, or is not.
type State string

// Down means that the circuit breaker is open, Throttled that the target sent
// Retry-After, and Orphaned that it has left the settings.
const (
	Active    State = "active"
	Throttled State = "throttled"
	Down      State = "down"
	Paused    State = "paused"
	Orphaned  State = "orphaned"
)

// Target is how one target stands.
type Target struct {
	Name string
	// Host is all of the URL that may be shown, and empty for an orphan.
	Host  string
	State State
	Gate  relay.Gate
	// Deliveries counts them by status.
	Deliveries map[storage.Status]int64
	// Orphans counts the pending deliveries that are held because their target
	// or source has left the settings.
	Orphans int64
	// Oldest is when the oldest pending event arrived, if there is one.
	Oldest time.Time
}

// Targets lists, by name, those in the settings and those that have left them
// with deliveries dead or pending.
func (c *Control) Targets(ctx context.Context) ([]Target, error) {
	config := c.config()
	counts, err := c.store.Counts(ctx)
	if err != nil {
		return nil, err
	}
	gates, err := relay.Gates(c.store).All(ctx)
	if err != nil {
		return nil, err
	}

	byName := map[string]*Target{}
	for name, target := range config.Targets {
		byName[name] = &Target{Name: name, Host: target.Host(), State: stateOf(gates[name]), Gate: gates[name], Deliveries: map[storage.Status]int64{}}
	}
	for facet := range counts {
		if byName[facet.Target] == nil && !facet.Status.Finished() {
			byName[facet.Target] = &Target{Name: facet.Target, State: Orphaned, Deliveries: map[storage.Status]int64{}}
		}
	}
	for facet, count := range counts {
		if target := byName[facet.Target]; target != nil {
			target.Deliveries[facet.Status] += count
			if facet.Status == storage.Pending && c.IsOrphan(facet.Source, facet.Target) {
				target.Orphans += count
			}
		}
	}

	targets := make([]Target, 0, len(byName))
	for target := range maps.Values(byName) {
		if target.Deliveries[storage.Pending] > 0 {
			oldest, err := c.store.List(ctx, storage.Query{Filter: storage.Filter{Target: target.Name, Status: storage.Pending}, OldestFirst: true, Limit: 1})
			if err != nil {
				return nil, err
			}
			if len(oldest) > 0 {
				target.Oldest = oldest[0].ReceivedAt
			}
		}
		targets = append(targets, *target)
	}
	slices.SortFunc(targets, func(a, b Target) int { return cmp.Compare(a.Name, b.Name) })
	return targets, nil
}

func stateOf(gate relay.Gate) State {
	switch {
	case gate.Paused:
		return Paused
	case !gate.DownSince.IsZero():
		return Down
	case gate.RetryAfter.After(time.Now()):
		return Throttled
	}
	return Active
}

// IsOrphan reports whether a pending delivery is held because its source or
// target has left the settings.
func (c *Control) IsOrphan(source, target string) bool {
	config := c.config()
	return config.Sources[source] == nil || config.Targets[target] == nil
}

// SetPaused pauses or resumes a target. A paused target keeps collecting.
func (c *Control) SetPaused(ctx context.Context, target string, paused bool, by string) error {
	if err := checkTarget(c.config(), target); err != nil {
		return err
	}
	if err := c.relay.SetPaused(ctx, target, paused); err != nil {
		return err
	}
	action := "resume"
	if paused {
		action = "pause"
	}
	c.log.Info("operator action", "action", action, "target", target, "by", by)
	return nil
}
