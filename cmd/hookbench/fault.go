package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
)

func faultCommand(o *options) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "fault",
		Short: "Show that no acknowledged event is lost or gets two keys under a fault",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return errors.New("name a fault: kill, disk, flood or reload") },
	}
	cmd.AddCommand(killCommand(o), diskCommand(o), floodCommand(o), reloadCommand(o))
	return cmd
}

// underLoad sends events for as long as inject runs, while the targets fail the given percentage
// of attempts. Every wait within inject is bounded by the patience, and so is the load.
func underLoad(ctx context.Context, o options, failing int32, prepare func(*rig) error, inject func(context.Context, *rig) error) (report, error) {
	if o.events != 0 || o.duration != 0 {
		return report{}, errors.New("a fault sends for as long as it lasts: drop --events and --duration")
	}
	play := func(ctx context.Context, r *rig) error {
		for _, s := range r.sinks {
			s.failing.Store(failing)
			defer s.failing.Store(0)
		}
		group, ctx := errgroup.WithContext(ctx)
		done := make(chan struct{})
		group.Go(func() error { return r.send(ctx, done) })
		group.Go(func() error {
			defer close(done)
			if err := inject(ctx, r); err != nil {
				return err
			}
			return r.awaitAcknowledged(ctx, r.connections) // the server has recovered
		})
		return group.Wait()
	}
	found, err := measure(ctx, o, plan{retry: retryConfig{Min: "20ms", Max: "500ms"}, prepare: prepare, play: play})
	return report{Hookonce: found}, err
}

// repeatedly acts so many times, each at a random moment while events are being acknowledged.
func repeatedly(times int, act func(ctx context.Context, r *rig, turn int) error) func(context.Context, *rig) error {
	return func(ctx context.Context, r *rig) error {
		for turn := range times {
			if err := r.awaitAcknowledged(ctx, r.connections); err != nil {
				return err
			}
			if err := pause(ctx, rand.N(200*time.Millisecond)); err != nil {
				return err
			}
			if err := act(ctx, r, turn); err != nil {
				return err
			}
		}
		return nil
	}
}
