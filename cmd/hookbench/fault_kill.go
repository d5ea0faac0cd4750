package main

import (
	"context"

	"github.com/spf13/cobra"
)

// flakyPercent is how many attempts in a hundred an unreliable target fails.
const flakyPercent = 10

func killCommand(o *options) *cobra.Command {
	var times int
	cmd := scenario(o, "kill", "Kill the server with SIGKILL again and again while the target fails at random",
		func(ctx context.Context) (report, error) {
			return underLoad(ctx, *o, flakyPercent, nil, repeatedly(times, killAndStart))
		})
	cmd.Flags().IntVar(&times, "times", 200, "kills; with several nodes they take turns")
	return cmd
}

func killAndStart(ctx context.Context, r *rig, turn int) error {
	s := r.servers[turn%len(r.servers)]
	s.kill()
	return s.start(ctx, r.patience)
}
