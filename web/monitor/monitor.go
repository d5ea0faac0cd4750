// Package monitor watches a running hookonce: it keeps the metrics and the
// recent activity, works out what needs attention, and sends alerts.
package monitor

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/receiver"
	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
)

const (
	flushEvery = 3 * time.Second
	checkEvery = 3 * time.Second
	pruneEvery = time.Hour
	// storeTimeout keeps a store that hangs from holding up a scrape or an alert.
	storeTimeout = 3 * time.Second
)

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
type Monitor struct {
	options Options
	journal *journal
	alerter *alerter
	// reloadError is nil unless the last reload failed.
	reloadError atomic.Pointer[error]
	// checked is what the last check for alerts found.
	checked atomic.Pointer[survey]
}

// New returns a Monitor that stores and sends nothing until Run.
func New(options Options) *Monitor {
	return &Monitor{options: options, journal: newJournal(options), alerter: newAlerter(options)}
}

// Run stores activity and sends alerts until ctx ends, and then stores what is
// left. Stop it after the receiver and the relay, and before the store.
func (m *Monitor) Run(ctx context.Context) {
	var chores sync.WaitGroup
	chores.Go(func() { m.repeat(ctx, flushEvery, "cannot store recent activity", m.journal.flush) })
	chores.Go(func() { m.repeat(ctx, pruneEvery, "cannot prune old activity", m.prune) })
	chores.Go(func() { m.repeat(ctx, checkEvery, "cannot check for alerts", m.check) })
	chores.Wait()
	if err := m.journal.flush(context.WithoutCancel(ctx)); err != nil {
		m.options.Log.Warn("cannot store recent activity", "error", err)
	}
}

// repeat does a chore now and in each period. It logs the first of a run of failures.
func (m *Monitor) repeat(ctx context.Context, period time.Duration, complaint string, chore func(context.Context) error) {
	failing := false
	for ticks := time.Tick(period); ; {
		err := chore(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			m.options.Log.Warn(complaint, "error", err)
		}
		failing = err != nil
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
	}
}

func (m *Monitor) check(ctx context.Context) error {
	found, err := m.survey(ctx)
	if err != nil {
		return err
	}
	m.checked.Store(found)
	m.alerter.announce(ctx, found)
	return nil
}

func (m *Monitor) prune(ctx context.Context) error {
	if err := m.journal.prune(ctx); err != nil {
		return err
	}
	return m.alerter.prune(ctx)
}

// Reloaded takes the result of each reload of the settings.
func (m *Monitor) Reloaded(err error) {
	if err != nil {
		m.options.Meter.reloads.WithLabelValues("failed").Inc()
		m.reloadError.Store(&err)
		return
	}
	m.options.Meter.reloads.WithLabelValues("applied").Inc()
	m.reloadError.Store(nil)
}
