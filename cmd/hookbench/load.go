package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"
)

func loadCommand(o *options) *cobra.Command {
	var alone bool
	cmd := scenario(o, "hookbench", "Measure a hookonce binary against a relay that stores nothing",
		func(ctx context.Context) (report, error) {
			found, err := measure(ctx, o.bounded(), plan{play: sendAll})
			if err != nil || alone {
				return report{Hookonce: found}, err
			}
			single := o.bounded()
			single.nodes = 1
			base, err := measure(ctx, single, plan{prepare: useBaseline, play: sendAll})
			if err != nil {
				return report{}, fmt.Errorf("baseline: %w", err)
			}
			return report{Hookonce: found, Baseline: &base, Ratio: ratio(found.Delivered.PerSecond, base.Delivered.PerSecond)}, nil
		})
	cmd.Example = `  hookbench --server ./hookonce
  hookbench --rate 100 --duration 30s
  hookbench --duration 20m --progress 30s --no-baseline --config 'retention: {events: 1m, ids: 2m}'
  hookbench backlog --events 1000000
  hookbench fault kill --times 200`
	cmd.Flags().BoolVar(&alone, "no-baseline", false, "measure hookonce alone")
	return cmd
}

func sendAll(ctx context.Context, r *rig) error { return r.send(ctx, nil) }
