package main

import (
	"context"
	"fmt"
	"net/http"
	"syscall"

	"github.com/spf13/cobra"
)

func reloadCommand(o *options) *cobra.Command {
	var times int
	cmd := scenario(o, "reload", "Change sources, secrets and targets under load; no request may be dropped",
		func(ctx context.Context) (report, error) {
			found, err := underLoad(ctx, *o, 0, nil, repeatedly(times, reload))
			if t := found.Hookonce.totals; err == nil && t.Refused+t.Broken > 0 {
				err = fmt.Errorf("during the reloads %d requests were refused and %d got no answer", t.Refused, t.Broken)
			}
			return found, err
		})
	cmd.Flags().IntVar(&times, "times", 100, "reloads")
	return cmd
}

// reload rotates the source's second secret, changes every target, and swaps one idle source
// for another, whose appearing shows that the new file is in force.
func reload(ctx context.Context, r *rig, turn int) error {
	source := r.traffic.config
	second, err := newSecret(source.Provider)
	if err != nil {
		return err
	}
	source.Secret = []string{source.Secret[0], second}
	marker := fmt.Sprint("reload-", turn)
	r.settings.Sources = map[string]sourceConfig{
		r.traffic.source: source,
		marker:           {Provider: "stripe", Secret: []string{randomHex(16)}},
	}
	for _, t := range r.settings.Targets {
		t.Headers = map[string]string{"Bench-Reload": marker}
		t.Concurrency = targetConcurrency - turn%2
	}
	if err := r.writeConfigs(); err != nil {
		return err
	}
	for _, s := range r.servers {
		if err := s.signal(syscall.SIGHUP); err != nil {
			return err
		}
		known := func() bool { return s.status(http.MethodPost, "/hooks/"+marker) == http.StatusUnauthorized }
		if err := until(ctx, r.patience, "the reload to take effect", known); err != nil {
			return err
		}
	}
	return nil
}
