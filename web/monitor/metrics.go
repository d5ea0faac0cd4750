package monitor

import (
	"context"
	"io/fs"
	"net/http"
	"path/filepath"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/receiver"
	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/storage"
)

// Metrics serves the Prometheus metrics. While the store is down, it leaves out
// only the gauges that are read from there.
func (m *Monitor) Metrics() http.Handler {
	state := prometheus.NewRegistry()
	state.MustRegister(prometheus.CollectorFunc(m.collect))
	handler := promhttp.HandlerFor(prometheus.Gatherers{m.options.Meter.registry, state}, promhttp.HandlerOpts{})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.options.Meter.prime(m.options.Config())
		handler.ServeHTTP(w, r)
	})
}

// prime starts counters at zero, or increase() would miss their first step.
func (m *Meter) prime(config *configs.Config) {
	for source := range config.Sources {
		m.received.WithLabelValues(source)
		m.repeated.WithLabelValues(source)
		for _, cause := range []provider.Cause{provider.Missing, provider.Malformed, provider.Stale, provider.Mismatch, receiver.CauseUnavailable} {
			m.refused.WithLabelValues(source, string(cause))
		}
	}
	for target := range config.Targets {
		for _, outcome := range []relay.Outcome{relay.Delivered, relay.Failed, relay.Refused} {
			m.attempts.WithLabelValues(target, string(outcome))
		}
	}
}

// gauge reports one value under the given values of its labels.
type gauge func(value float64, labels ...string)

// gauges is where a scrape's gauges go.
type gauges chan<- prometheus.Metric

func (g gauges) named(name, help string, labels ...string) gauge {
	description := prometheus.NewDesc(name, help, labels, nil)
	return func(value float64, labels ...string) {
		g <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, value, labels...)
	}
}

func (m *Monitor) collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), storeTimeout)
	defer cancel()
	g := gauges(metrics)
	g.named("hookonce_ready", "1 while webhooks are taken.")(oneIf(m.options.Receiver.Ready(ctx) == nil))
	g.named("hookonce_last_reload_failed", "1 while the last reload of the settings has failed.")(oneIf(m.reloadError.Load() != nil))
	if found := m.checked.Load(); found != nil {
		concern := g.named("hookonce_concern", "1 for each thing that needs attention.", "cause", "subject")
		for _, c := range found.concerns {
			concern(1, string(c.Cause), c.Subject)
		}
	}
	if settings := m.options.Config().Storage; settings.Postgres == "" {
		collectDisk(g, settings)
	}
	m.collectTargets(ctx, g)
}

func (m *Monitor) collectTargets(ctx context.Context, g gauges) {
	targets, err := m.options.Control.Targets(ctx)
	if err != nil {
		return
	}
	var (
		stored     = g.named("hookonce_deliveries", "Deliveries in the store.", "target", "status")
		backlog    = g.named("hookonce_backlog", "Deliveries that are pending.", "target")
		backlogAge = g.named("hookonce_backlog_age_seconds", "Time since the oldest pending event arrived.", "target")
		orphans    = g.named("hookonce_orphans", "Pending deliveries whose source or target has left the settings.", "target")
		open       = g.named("hookonce_breaker_open", "1 while the circuit breaker is open.", "target")
		paused     = g.named("hookonce_paused", "1 while the target is paused.", "target")
	)
	for _, target := range targets {
		for _, status := range []storage.Status{storage.Pending, storage.Delivered, storage.Dead, storage.Discarded} {
			stored(float64(target.Deliveries[status]), target.Name, string(status))
		}
		var waited time.Duration
		if !target.Oldest.IsZero() {
			waited = time.Since(target.Oldest)
		}
		backlog(float64(target.Deliveries[storage.Pending]), target.Name)
		backlogAge(waited.Seconds(), target.Name)
		orphans(float64(target.Orphans), target.Name)
		open(oneIf(!target.Gate.DownSince.IsZero()), target.Name)
		paused(oneIf(target.Gate.Paused), target.Name)
	}
}

func collectDisk(g gauges, settings configs.Storage) {
	var disk syscall.Statfs_t
	if syscall.Statfs(settings.Path, &disk) != nil {
		return
	}
	g.named("hookonce_disk_free_bytes", "Free space on the store's disk.")(float64(disk.Bavail) * float64(disk.Bsize))
	g.named("hookonce_disk_min_free_bytes", "The setting storage.min_free.")(float64(settings.MinFree))
	g.named("hookonce_disk_used_bytes", "Space that the store's files take up.")(float64(allocated(settings.Path)))
}

// allocated counts blocks, since Badger's files are sparse.
func allocated(dir string) (bytes int64) {
	// With the final slash, a directory that is a link is followed.
	_ = filepath.WalkDir(dir+"/", func(path string, _ fs.DirEntry, _ error) error {
		var file syscall.Stat_t
		if syscall.Lstat(path, &file) == nil { // files come and go meanwhile
			bytes += file.Blocks * 512
		}
		return nil
	})
	return bytes
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
