package main

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"
)

// backlog is what an outage of a target, and a crash during it, cost.
type backlog struct {
	ReadySeconds   float64 `json:"ready_seconds"`     // from the start after SIGKILL
	Memory         uint64  `json:"memory_bytes"`      // anonymous, once ready again
	DrainPerSecond float64 `json:"drain_per_second"`  // from the first delivery to the last
	Normal         flow    `json:"normal"`            // deliveries of the same load with every target up
	Healthy        *flow   `json:"healthy,omitempty"` // deliveries to the other targets during the outage
}

func backlogCommand(o *options) *cobra.Command {
	cmd := scenario(o, "backlog", "Load a server whose target is down, kill it, and time its start and the drain",
		func(ctx context.Context) (report, error) {
			normal, err := measure(ctx, o.bounded(), plan{play: sendAll})
			if err := errors.Join(err, normal.Faults.err()); err != nil {
				return report{}, err
			}
			b := &backlog{Normal: normal.Delivered}
			// The short cap keeps the wait for the last retries out of the drain rate.
			found, err := measure(ctx, o.bounded(), plan{retry: retryConfig{Max: "2s"}, play: b.play})
			return report{Hookonce: found, Backlog: b}, err
		})
	cmd.Long = cmd.Short + ".\nThe same load runs first with the target up, for comparison. " +
		"With --fan-out 2, the second target stays healthy throughout."
	return cmd
}

func (b *backlog) play(ctx context.Context, r *rig) error {
	down, healthy := r.sinks[0], r.ledger.books[1:]
	down.failing.Store(100)
	if err := sendAll(ctx, r); err != nil {
		return err
	}
	if len(healthy) > 0 {
		if err := r.drain(ctx, healthy); err != nil {
			return err
		}
		b.Healthy = new(r.ledger.flowTo(healthy))
	}

	r.servers[0].kill()
	began := time.Now()
	if err := r.servers[0].start(ctx, r.patience); err != nil {
		return err
	}
	b.ReadySeconds = time.Since(began).Seconds()
	_, b.Memory = r.usage()

	down.failing.Store(0)
	err := r.drain(ctx, r.ledger.books)
	b.DrainPerSecond = r.ledger.drainRate(down.book)
	return err
}
