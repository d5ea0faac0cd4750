package monitor_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/storage"
)

// busy makes every metric appear.
func (w *world) busy() {
	event := w.accept("shop", storage.Pending)
	w.accept("shop", storage.Dead)
	w.meter.Received("shop", true, time.Millisecond)
	w.refuse("shop", provider.Mismatch, 3)
	w.setDown(true)
	w.Reloaded(errors.New("bad file"))
	time.Sleep(10 * time.Second)
	w.meter.Attempted(event, "billing", storage.Attempt{At: time.Now(), Duration: 2 * time.Second}, relay.Delivered)
}

func TestMetricsTellWhatHappenedAndHowThingsStand(t *testing.T) {
	inWorld(t, settings, func(t *testing.T, w *world) {
		w.busy()
		lines := strings.Split(w.scrape(), "\n")
		for _, want := range []string{
			`hookonce_received_total{source="shop"} 2`,
			`hookonce_received_total{source="code"} 0`,
			`hookonce_repeated_total{source="shop"} 1`,
			`hookonce_refused_total{cause="mismatch",source="shop"} 3`,
			`hookonce_attempts_total{outcome="delivered",target="billing"} 1`,
			`hookonce_attempts_total{outcome="failed",target="billing"} 0`,
			`hookonce_deliveries{status="dead",target="billing"} 1`,
			`hookonce_backlog{target="billing"} 1`,
			`hookonce_backlog_age_seconds{target="billing"} 10`,
			`hookonce_acknowledgement_seconds_count 3`,
			`hookonce_attempt_seconds_sum{target="billing"} 2`,
			`hookonce_end_to_end_seconds_sum{target="billing"} 12`,
			`hookonce_breaker_open{target="billing"} 1`,
			`hookonce_paused{target="billing"} 0`,
			`hookonce_concern{cause="down",subject="billing"} 1`,
			`hookonce_reloads_total{result="failed"} 1`,
			`hookonce_last_reload_failed 1`,
			`hookonce_ready 1`,
			`# TYPE go_goroutines gauge`,
			`# TYPE process_cpu_seconds_total counter`,
		} {
			assert.Contains(t, lines, want)
		}
	})
}

func TestAScrapeWorksWhileTheStoreIsAway(t *testing.T) {
	inWorld(t, settings, func(t *testing.T, w *world) {
		w.accept("shop", storage.Pending)
		w.store.away.Store(true)
		metrics := w.scrape()
		assert.Contains(t, metrics, "\nhookonce_ready 0\n")
		assert.Contains(t, metrics, `hookonce_received_total{source="shop"} 1`)
		assert.NotContains(t, metrics, "hookonce_backlog")
	})
}

func TestDiskUseCountsBlocksRatherThanLengths(t *testing.T) {
	inWorld(t, settings, func(t *testing.T, w *world) {
		sparse := filepath.Join(w.config.Load().Storage.Path, "sparse")
		require.NoError(t, os.WriteFile(sparse, []byte("some"), 0o600))
		require.NoError(t, os.Truncate(sparse, 1<<30))
		used, err := strconv.ParseFloat(regexp.MustCompile(`(?m)^hookonce_disk_used_bytes (.*)`).FindStringSubmatch(w.scrape())[1], 64)
		require.NoError(t, err)
		assert.Positive(t, used)
		assert.Less(t, used, float64(1<<29))
	})
}

func TestExampleRulesUseRealMetricsAndLabels(t *testing.T) {
	inWorld(t, settings, func(t *testing.T, w *world) {
		text, err := os.ReadFile("../../configs/alerts.rules.yaml")
		require.NoError(t, err)
		var file struct {
			Groups []struct {
				Rules []struct{ Alert, Expr string }
			}
		}
		require.NoError(t, yaml.Unmarshal(text, &file))
		require.NotEmpty(t, file.Groups[0].Rules)
		w.busy()
		metrics := w.scrape()
		for _, rule := range file.Groups[0].Rules {
			require.NotEmpty(t, rule.Expr, rule.Alert)
			for _, use := range regexp.MustCompile(`(hookonce_\w+)(?:\{(\w+))?`).FindAllStringSubmatch(rule.Expr, -1) {
				assert.True(t, regexp.MustCompile(`(?m)^`+use[1]+`\b.*`+use[2]).MatchString(metrics), "%s uses %s", rule.Alert, use[0])
			}
		}
	})
}

func TestTheManualListsExactlyTheMetrics(t *testing.T) {
	inWorld(t, settings, func(t *testing.T, w *world) {
		manual, err := os.ReadFile("../../docs/monitoring.md")
		require.NoError(t, err)
		names := func(pattern, text string) (found []string) {
			for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
				found = append(found, match[1])
			}
			return found
		}
		w.busy()
		assert.ElementsMatch(t, names(`# TYPE (hookonce_\w+)`, w.scrape()), names("\\| `(hookonce_\\w+)`", string(manual)))
	})
}
