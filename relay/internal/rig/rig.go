// Package rig runs a relay and its controls for tests, on a real store and an
// in-memory network, so that they work on a testing/synctest clock.
package rig

import (
	"bytes"
	"context"
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/badger"
)

const (
	// Secret is that of the source "stripe", which settings get if they name none.
	Secret = "whsec_of_the_source"
	// Grace is how long attempts may go on after Stop.
	Grace = 5 * time.Second
)

// Rig is one node. Its exported parts are new after each Start.
type Rig struct {
	Store   storage.Store
	Relay   *relay.Relay
	Control *control.Control
	// Wrap, if set, stands between the store and the rest from the next Start.
	Wrap func(storage.Store) storage.Store
	// Connections is the relay's option, from the next Start.
	Connections int

	t      testing.TB
	dir    string
	config atomic.Pointer[configs.Config]
	stop   func()

	mu       sync.Mutex
	targets  map[string]*Target
	log      bytes.Buffer
	outcomes map[relay.Outcome]int
}

// Run runs a parallel test against a started node, on a fake clock. The test
// fails if the node leaves a goroutine behind.
func Run(t *testing.T, settings string, test func(*testing.T, *Rig)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(t, New(t, settings)) })
}

// New starts a node, which stops with the test.
func New(t testing.TB, settings string) *Rig {
	r := &Rig{t: t, dir: t.TempDir(), targets: map[string]*Target{}, outcomes: map[relay.Outcome]int{}}
	r.config.Store(Parse(t, settings))
	t.Cleanup(func() {
		r.Stop()
		for _, target := range r.targets {
			target.close()
		}
	})
	r.Start()
	return r
}

// Shop is the settings of one target, "shop", with further keys in flow style.
func Shop(keys string) string { return "targets: {shop: {url: 'http://shop/hook', " + keys + "}}" }

// Parse reads settings.
func Parse(t testing.TB, settings string) *configs.Config {
	if !strings.HasPrefix(strings.TrimSpace(settings), "sources:") {
		settings = "sources: {stripe: {provider: stripe, secret: " + Secret + "}}\n" + settings
	}
	config, err := configs.Parse([]byte(settings), filepath.Join(t.TempDir(), "hookonce.yaml"))
	require.NoError(t, err)
	return config
}

// Start opens the store and runs the relay and the bulk jobs.
func (r *Rig) Start() {
	store, err := badger.Open(badger.Options{Dir: r.dir})
	require.NoError(r.t, err)
	if r.Store = store; r.Wrap != nil {
		r.Store = r.Wrap(store)
	}
	log := slog.New(slog.NewTextHandler(listener{r}, nil))
	r.Relay = relay.New(relay.Options{
		Store: r.Store, Config: r.config.Load, Log: log, Observer: listener{r},
		Connections: r.Connections, Grace: Grace, Dial: r.dial,
	})
	r.Control = control.New(r.Store, r.Relay, r.config.Load, log)

	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { r.Relay.Run(ctx) })
	running.Go(func() { r.Control.RunJobs(ctx) })
	r.stop = func() {
		cancel()
		running.Wait()
		require.NoError(r.t, store.Close())
	}
}

// Stop stops the node gracefully.
func (r *Rig) Stop() {
	if r.stop != nil {
		r.stop()
	}
}

// Restart is Stop and Start.
func (r *Rig) Restart() { r.Stop(); r.Start() }

// Reload puts other settings in force.
func (r *Rig) Reload(settings string) {
	r.config.Store(Parse(r.t, settings))
	r.Relay.Reload()
}

// Pass lets time go by on the fake clock, and all that it causes happen.
func (r *Rig) Pass(duration time.Duration) {
	time.Sleep(duration)
	synctest.Wait()
}

// Pause pauses or resumes a target.
func (r *Rig) Pause(target string, paused bool) {
	require.NoError(r.t, r.Control.SetPaused(r.t.Context(), target, paused, "test"))
}

// Gate reads what holds a target's queue.
func (r *Rig) Gate(target string) relay.Gate {
	gate, _, err := relay.Gates(r.Store).Get(r.t.Context(), target)
	require.NoError(r.t, err)
	return gate
}

// Log is all that was logged.
func (r *Rig) Log() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.String()
}

// Observed is how many attempts the observer heard of with an outcome.
func (r *Rig) Observed(outcome relay.Outcome) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.outcomes[outcome]
}

type listener struct{ *Rig }

func (l listener) Write(line []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.log.Write(line)
}

func (l listener) Attempted(_ *storage.Event, _ string, _ storage.Attempt, outcome relay.Outcome) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.outcomes[outcome]++
}
