// Package relay routes events to targets and delivers them.
//
// The store is the queue. Each target has a lane, which leases what is due,
// makes the attempts and records what came of them. Lanes share nothing but
// the store, so a dead or slow target delays no other.
package relay

import (
	"context"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/storage"
)

// Observer hears of every attempt. It must not block.
type Observer interface {
	Attempted(event *storage.Event, target string, attempt storage.Attempt, outcome Outcome)
}

// Dialer opens a connection to a target.
type Dialer func(ctx context.Context, network, address string) (net.Conn, error)

// Options are a Relay's parts.
type Options struct {
	Store storage.Store
	// Config returns the settings in force. Call Reload when they change.
	Config   func() *configs.Config
	Log      *slog.Logger
	Observer Observer
	// Connections bounds those to all targets together, unless it is zero.
	Connections int
	// Grace is how long attempts in flight may go on after Run is told to stop.
	Grace time.Duration
	// Dial is nil for the network.
	Dial Dialer
}

// Relay runs one lane for each target.
type Relay struct {
	options Options
	gates   storage.Table[Gate]

	mu      sync.Mutex
	lanes   map[string]*lane
	reloads chan struct{}
}

// New returns a Relay that does nothing until Run.
func New(options Options) *Relay {
	return &Relay{
		options: options,
		gates:   Gates(options.Store),
		lanes:   map[string]*lane{},
		reloads: make(chan struct{}, 1),
	}
}

// Reload makes the lanes follow the settings. Attempts in flight finish under
// the old ones.
func (r *Relay) Reload() { signal(r.reloads) }

// Run delivers until ctx ends, and then lets attempts in flight finish. One
// that outlasts the grace period is cut off, and made again at the next start.
func (r *Relay) Run(ctx context.Context) {
	attempts, cutOff := context.WithCancel(context.WithoutCancel(ctx))
	defer cutOff()
	var running sync.WaitGroup
	for ctx.Err() == nil {
		for _, l := range r.reconcile(ctx, attempts) {
			running.Go(l.run)
		}
		select {
		case <-r.reloads:
		case <-ctx.Done():
		}
	}
	defer time.AfterFunc(r.options.Grace, cutOff).Stop()
	running.Wait()
}

// reconcile stops and updates lanes to match the settings, and returns the new
// ones. The deliveries of a target without a lane simply stay queued.
func (r *Relay) reconcile(ctx, attempts context.Context) (added []*lane) {
	config := r.options.Config()
	r.mu.Lock()
	defer r.mu.Unlock()
	for name, l := range r.lanes {
		if config.Targets[name] == nil {
			l.stop()
			delete(r.lanes, name)
		}
	}
	for name, slots := range r.shareConnections(config) {
		target := config.Targets[name]
		if r.lanes[name] == nil {
			r.lanes[name] = newLane(ctx, attempts, r, name)
			added = append(added, r.lanes[name])
		}
		r.lanes[name].follow(&plan{
			config:  config,
			target:  target,
			sources: config.SourceNames(),
			sender:  NewSender(target, slots, r.options.Dial),
			slots:   slots,
		})
	}
	return added
}

// shareConnections gives each target its concurrency, or a fair part of that
// if together they could use up the process's descriptors.
func (r *Relay) shareConnections(config *configs.Config) map[string]int {
	wanted := 0
	for _, target := range config.Targets {
		wanted += target.Concurrency
	}
	allowed := wanted
	if limit := r.options.Connections; limit > 0 && limit < wanted {
		allowed = limit
		r.options.Log.Warn("concurrency is scaled down to fit the limit on open files; raise that limit",
			"wanted", wanted, "allowed", allowed)
	}
	slots := map[string]int{}
	for name, target := range config.Targets {
		slots[name] = max(1, target.Concurrency*allowed/wanted)
	}
	return slots
}

// signal wakes whoever listens on a channel of capacity one, without waiting.
func signal(channel chan<- struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}
