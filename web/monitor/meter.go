package monitor

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/hookonce/hookonce/receiver"
	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/storage"
)

// Meter counts what the receiver and the relay do, in memory alone.
type Meter struct {
	registry                                       *prometheus.Registry
	received, repeated, refused, attempts, reloads *prometheus.CounterVec
	acknowledgement                                prometheus.Histogram
	attemptTime, endToEnd                          *prometheus.HistogramVec

	mu sync.Mutex
	// fresh is what has happened since the last take.
	fresh records
}

// NewMeter returns a Meter at zero.
func NewMeter() *Meter {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	seconds := func(name, help string, buckets ...float64) prometheus.HistogramOpts {
		return prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}
	}
	return &Meter{
		registry: registry,
		received: counter("hookonce_received_total", "New events stored.", "source"),
		repeated: counter("hookonce_repeated_total", "Repeats of an event already stored.", "source"),
		refused:  counter("hookonce_refused_total", "Requests turned away.", "source", "cause"),
		attempts: counter("hookonce_attempts_total", "Attempts at delivery.", "target", "outcome"),
		reloads:  counter("hookonce_reloads_total", "Reloads of the settings.", "result"),
		acknowledgement: factory.NewHistogram(seconds("hookonce_acknowledgement_seconds",
			"Time from a webhook's arrival to its commit.", .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10)),
		attemptTime: factory.NewHistogramVec(seconds("hookonce_attempt_seconds",
			"Time that an attempt took.", .005, .025, .1, .25, .5, 1, 2.5, 10, 30), []string{"target"}),
		endToEnd: factory.NewHistogramVec(seconds("hookonce_end_to_end_seconds",
			"Time from an event's arrival to its delivery, replays aside.", .01, .05, .25, 1, 5, 30, 300, 3600, 86400), []string{"target"}),
		fresh: records{},
	}
}

// Received implements receiver.Observer.
func (m *Meter) Received(source string, repeat bool, took time.Duration) {
	counter, count := m.received, tally{Received: 1}
	if repeat {
		counter, count = m.repeated, tally{Repeated: 1}
	}
	counter.WithLabelValues(source).Inc()
	if took > 0 { // nobody waited for one that was verified again
		m.acknowledgement.Observe(took.Seconds())
	}
	m.note(subject{ofSource, source}, count, func(r *record, now time.Time) { r.LastEvent, r.Run = now, 0 })
}

// Refused implements receiver.Observer.
func (m *Meter) Refused(source string, cause provider.Cause) {
	m.refused.WithLabelValues(source, string(cause)).Inc()
	m.note(subject{ofSource, source}, tally{Refused: 1}, func(r *record, now time.Time) {
		// A 503 says nothing of the sender or the source's settings.
		if cause != receiver.CauseUnavailable && cause != receiver.CauseIncomplete {
			r.LastRefusal = now
			r.Run++
		}
	})
}

// Attempted implements relay.Observer.
func (m *Meter) Attempted(event *storage.Event, target string, attempt storage.Attempt, outcome relay.Outcome) {
	m.attempts.WithLabelValues(target, string(outcome)).Inc()
	m.attemptTime.WithLabelValues(target).Observe(attempt.Duration.Seconds())
	if outcome != relay.Delivered {
		text := cmp.Or(attempt.Error, strings.TrimSpace(fmt.Sprintf("HTTP %d %s", attempt.Status, http.StatusText(attempt.Status))))
		m.note(subject{ofTarget, target}, tally{Failed: 1, Took: attempt.Duration}, func(r *record, now time.Time) {
			r.Failure = failure{Text: text, At: now, Event: event.ID}
		})
		return
	}
	if len(event.Actions) == 0 {
		m.endToEnd.WithLabelValues(target).Observe(attempt.At.Add(attempt.Duration).Sub(event.ReceivedAt).Seconds())
	}
	m.note(subject{ofTarget, target}, tally{Delivered: 1, Took: attempt.Duration}, func(*record, time.Time) {})
}

func (m *Meter) note(about subject, count tally, edit func(*record, time.Time)) {
	now := time.Now()
	m.mu.Lock()
	defer m.mu.Unlock()
	r := m.fresh.of(about)
	r.add(now.Truncate(time.Minute).Unix(), count)
	edit(r, now)
}

// take hands over what has happened since it was last called.
func (m *Meter) take() records {
	m.mu.Lock()
	defer m.mu.Unlock()
	taken := m.fresh
	m.fresh = records{}
	return taken
}
