package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// plan is what a scenario does with a rig.
type plan struct {
	retry   retryConfig                       // of every target; zero for the defaults
	prepare func(*rig) error                  // optional; runs before the servers start
	play    func(context.Context, *rig) error // sends the load
}

// rig is one run: servers between senders and sinks, all in a temporary folder.
type rig struct {
	options
	folder   string
	token    string
	traffic  *traffic
	ledger   *ledger
	sinks    []*sink
	servers  []*server
	settings *config
	cleanups []func()
}

// measure builds a rig, plays the plan, waits for the deliveries and takes the rig down again.
func measure(ctx context.Context, o options, p plan) (result, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	r := &rig{options: o, token: rand.Text()}
	defer r.close()
	if err := r.build(p, fail); err != nil {
		return result{}, err
	}
	for _, s := range r.servers {
		// Ending the servers at once frees the senders that wait for them.
		defer context.AfterFunc(ctx, s.kill)()
		if err := s.start(ctx, r.patience); err != nil {
			return result{}, err
		}
	}

	r.ledger.start = time.Now()
	stopWatching := r.watch()
	err := p.play(ctx, r)
	if err == nil {
		err = r.drain(ctx, r.ledger.books)
	}
	used := stopWatching()
	if err != nil {
		return result{}, err
	}
	for _, s := range r.servers {
		if err := s.stop(r.patience); err != nil {
			return result{}, err
		}
	}
	used.Disk = diskUsed(r.store())
	found := r.ledger.result()
	found.Resources = used
	return found, nil
}

func (r *rig) build(p plan, crashed func(error)) (err error) {
	if r.traffic, err = newTraffic(&r.options); err != nil {
		return err
	}
	if r.folder, err = os.MkdirTemp("", "hookbench-"); err != nil {
		return err
	}
	r.cleanups = append(r.cleanups, func() { os.RemoveAll(r.folder) })

	r.ledger = newLedger(&r.options, !r.traffic.signsInBody)
	for _, b := range r.ledger.books {
		s, err := startSink(r.ledger, b, r.delay)
		if err != nil {
			return err
		}
		r.sinks = append(r.sinks, s)
		r.cleanups = append(r.cleanups, func() { s.listener.Close() })
	}

	for node := range r.nodes {
		name := filepath.Join(r.folder, fmt.Sprint("node", node))
		s := &server{configPath: name + ".yaml", logPath: name + ".log", crashed: crashed}
		s.command = []string{r.server, "serve", "-c", s.configPath}
		if s.address, err = freeAddress(); err != nil {
			return err
		}
		if s.adminAddress, err = freeAddress(); err != nil {
			return err
		}
		r.servers = append(r.servers, s)
	}

	if r.settings, err = r.newConfig(p.retry); err != nil {
		return err
	}
	if p.prepare != nil {
		if err := p.prepare(r); err != nil {
			return err
		}
	}
	return r.writeConfigs()
}

func (r *rig) close() {
	for _, s := range r.servers {
		s.kill()
	}
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
}

// store is the folder of the embedded store.
func (r *rig) store() string { return filepath.Join(r.folder, "store") }

// drain waits until the targets have all that was acknowledged. It gives up without an error
// when patience passes with no delivery: the ledger then shows the rest as lost.
func (r *rig) drain(ctx context.Context, books []*book) error {
	for owed := r.ledger.owed(books); owed > 0; owed = r.ledger.owed(books) {
		if until(ctx, r.patience, "a delivery", func() bool { return r.ledger.owed(books) < owed }) != nil {
			break
		}
	}
	return context.Cause(ctx)
}

// awaitAcknowledged waits until the senders have had so many more events acknowledged.
func (r *rig) awaitAcknowledged(ctx context.Context, more int) error {
	goal := r.ledger.counts().Acknowledged + more
	return until(ctx, r.patience, "events to be acknowledged", func() bool { return r.ledger.counts().Acknowledged >= goal })
}
