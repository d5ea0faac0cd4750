package relay

import (
	"context"
	"time"

	"github.com/hookonce/hookonce/storage"
)

// Gate is what may hold a target's queue. It is kept in the store, so it
// lasts across restarts and binds every node.
type Gate struct {
	Paused bool `json:"paused,omitempty"`
	// DownSince is set while the circuit breaker is open.
	DownSince time.Time `json:"down_since,omitzero"`
	// RetryAfter is until when the target asked to be left alone.
	RetryAfter time.Time `json:"retry_after,omitzero"`
	// NextSlot is the earliest next attempt under a rate below one a second.
	NextSlot time.Time `json:"next_slot,omitzero"`
}

// Gates holds each target's Gate under its name.
func Gates(store storage.Store) storage.Table[Gate] {
	return storage.Table[Gate]{Store: store, Kind: "gate"}
}

// SetPaused pauses or resumes a target. Attempts in flight finish.
func (r *Relay) SetPaused(ctx context.Context, target string, paused bool) error {
	if _, err := r.gates.Update(ctx, target, func(gate *Gate) { gate.Paused = paused }); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if l := r.lanes[target]; l != nil {
		signal(l.nudges)
	}
	return nil
}

// readGate catches up with operators and other nodes.
func (l *lane) readGate() error {
	gate, _, err := l.gates.Get(l.working, l.name)
	if err == nil {
		gate.RetryAfter = latest(gate.RetryAfter, l.gate.RetryAfter) // ours may have failed to save
		l.gate, l.gateKnown = gate, true
		l.breaker.follow(gate.DownSince, time.Now())
	}
	return err
}

// editGate changes the gate here and in the store.
func (l *lane) editGate(edit func(*Gate)) {
	edit(&l.gate)
	if _, err := l.gates.Update(l.attempts, l.name, edit); err != nil {
		l.log.Warn("cannot save the target's state", "error", err)
	}
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
