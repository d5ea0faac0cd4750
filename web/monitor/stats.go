package monitor

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
)

// Bucket is what happened in one stretch of time. Received counts new events
// only. Failed and Delivered count attempts.
type Bucket struct {
	Start                                          time.Time
	Received, Repeated, Refused, Failed, Delivered int64
}

// Activity cuts the last hour into 60 buckets, or for a longer span the last
// day into 48. They come oldest first, and the last is still filling.
func (m *Monitor) Activity(ctx context.Context, span time.Duration) ([]Bucket, error) {
	of, now := ofHour, time.Now()
	if span > time.Hour {
		of = ofDay
	}
	totals, err := m.journal.read(ctx, of, now)
	if err != nil {
		return nil, err
	}
	var buckets []Bucket
	step, _ := of.grain()
	for start := of.start(now); !start.After(now); start = start.Add(step) {
		t := totals[everything].Slots[start.Unix()]
		buckets = append(buckets, Bucket{start, t.Received, t.Repeated, t.Refused, t.Failed, t.Delivered})
	}
	return buckets, nil
}

// SourceStats is how one source stands.
type SourceStats struct {
	// URL is the one to register at the provider.
	Name, Provider, URL string
	// Orphaned means that it has left the settings, and has no Provider or URL.
	Orphaned bool
	// Events counts those in the store, by status.
	Events map[storage.Status]int64
	// These count the last 24 hours.
	Received, Repeated, Refused int64
	// LastEvent is when the last authentic webhook came, new or repeated.
	LastEvent time.Time
}

// Sources lists, by name, those in the settings and those that have left them
// with events in the store.
func (m *Monitor) Sources(ctx context.Context) ([]SourceStats, error) {
	config, now := m.options.Config(), time.Now()
	counts, err := m.options.Store.Counts(ctx)
	if err != nil {
		return nil, err
	}
	recent, err := m.journal.read(ctx, ofSource, now)
	if err != nil {
		return nil, err
	}

	events := map[string]map[storage.Status]int64{}
	for name := range config.Sources {
		events[name] = map[storage.Status]int64{}
	}
	for facet, count := range counts {
		if events[facet.Source] == nil {
			events[facet.Source] = map[storage.Status]int64{}
		}
		if facet.Lead {
			events[facet.Source][facet.Status] += count
		}
	}

	sources := make([]SourceStats, 0, len(events))
	for _, name := range slices.Sorted(maps.Keys(events)) {
		sum := recent[name].sum(ofSource.start(now))
		stats := SourceStats{
			Name: name, Orphaned: true, Events: events[name], LastEvent: recent[name].LastEvent,
			Received: sum.Received, Repeated: sum.Repeated, Refused: sum.Refused,
		}
		if source := config.Sources[name]; source != nil {
			stats.Provider, stats.URL, stats.Orphaned = source.Provider.Name(), config.HookURL(name), false
		}
		sources = append(sources, stats)
	}
	return sources, nil
}

// TargetStats is how one target stands.
type TargetStats struct {
	control.Target
	// These count the last hour, and Latency is the mean of its attempts.
	Attempts, Succeeded int64
	Latency             time.Duration
	// These tell of the last failed attempt, if it was within a day.
	LastError      string
	LastErrorAt    time.Time
	LastErrorEvent storage.ID
}

// Targets adds recent activity to control's list of targets.
func (m *Monitor) Targets(ctx context.Context) ([]TargetStats, error) {
	targets, err := m.options.Control.Targets(ctx)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	recent, err := m.journal.read(ctx, ofTarget, now)
	if err != nil {
		return nil, err
	}
	all := make([]TargetStats, len(targets))
	for i, target := range targets {
		sum := recent[target.Name].sum(ofTarget.start(now))
		stats := TargetStats{Target: target, Attempts: sum.Delivered + sum.Failed, Succeeded: sum.Delivered}
		stats.Latency = sum.Took / time.Duration(max(stats.Attempts, 1))
		if last := recent[target.Name].Failure; now.Sub(last.At) < day {
			stats.LastError, stats.LastErrorAt, stats.LastErrorEvent = last.Text, last.At, last.Event
		}
		all[i] = stats
	}
	return all, nil
}
