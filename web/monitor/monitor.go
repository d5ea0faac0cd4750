// Package monitor watches a running hookonce: it keeps the metrics and the
// recent activity, works out what needs attention, and sends alerts.
package monitor

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/receiver"
	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
)

// Meter counts what the receiver and the relay do.
type Meter struct{}

// NewMeter returns a Meter at zero.
func NewMeter() *Meter { return &Meter{} }

// Received implements receiver.Observer.
func (m *Meter) Received(source string, repeat bool, took time.Duration) {}

// Refused implements receiver.Observer.
func (m *Meter) Refused(source string, cause provider.Cause) {}

// Attempted implements relay.Observer.
func (m *Meter) Attempted(event *storage.Event, target string, attempt storage.Attempt, outcome relay.Outcome) {
}

// Options are a Monitor's parts.
type Options struct {
	Meter    *Meter
	Store    storage.Store
	Control  *control.Control
	Receiver *receiver.Receiver
	// Config returns the settings in force.
	Config func() *configs.Config
	Log    *slog.Logger
}

// Monitor answers how things stand.
type Monitor struct{ Options }

// New returns a Monitor that stores and sends nothing until Run.
func New(options Options) *Monitor { return &Monitor{options} }

// Run stores activity and sends alerts until ctx ends.
func (m *Monitor) Run(ctx context.Context) { <-ctx.Done() }

// Reloaded takes the result of each reload of the settings.
func (m *Monitor) Reloaded(err error) {}

// Metrics serves the Prometheus metrics.
func (m *Monitor) Metrics() http.Handler { return http.NotFoundHandler() }

// Bucket is what happened in one stretch of time.
type Bucket struct {
	Start                                          time.Time
	Received, Repeated, Refused, Failed, Delivered int64
}

// Activity cuts the last hour or day into even buckets, oldest first.
func (m *Monitor) Activity(ctx context.Context, span time.Duration) ([]Bucket, error) {
	return nil, nil
}

// SourceStats is how one source stands.
type SourceStats struct {
	Name, Provider, URL         string
	Orphaned                    bool
	Events                      map[storage.Status]int64
	Received, Repeated, Refused int64
	LastEvent                   time.Time
}

// Sources lists the sources by name.
func (m *Monitor) Sources(ctx context.Context) ([]SourceStats, error) { return nil, nil }

// TargetStats is how one target stands.
type TargetStats struct {
	control.Target
	Attempts, Succeeded int64
	Latency             time.Duration
	LastError           string
	LastErrorAt         time.Time
	LastErrorEvent      storage.ID
}

// Targets lists the targets by name.
func (m *Monitor) Targets(ctx context.Context) ([]TargetStats, error) { return nil, nil }

// Cause is a kind of trouble.
type Cause string

// The subject of the first four is a target, and of the next two a source.
// The rest have none.
const (
	CauseDown     Cause = "down"
	CauseDead     Cause = "dead"
	CauseBacklog  Cause = "backlog"
	CauseOrphans  Cause = "orphans"
	CauseRefusals Cause = "refusals"
	CauseSilent   Cause = "silent"
	CauseDisk     Cause = "disk"
	CauseStore    Cause = "store"
	CauseReload   Cause = "reload"
)

// Concern is something that needs attention.
type Concern struct {
	Cause   Cause
	Subject string
	Text    string
}

// Concerns lists what needs attention now.
func (m *Monitor) Concerns(ctx context.Context) ([]Concern, error) { return nil, nil }
