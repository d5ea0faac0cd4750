package main

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/web/api"
	"github.com/hookonce/hookonce/web/client"
)

type replayCommand struct {
	action
	wait    bool
	timeout time.Duration
}

func newReplayCommand() *cobra.Command {
	r := &replayCommand{action: action{verb: control.VerbReplay, done: "Queued"}}
	r.one = func(ctx context.Context, c console, ref client.Ref) (api.Result, error) {
		return c.Replay(ctx, ref, api.ReplayRequest{Target: cmp.Or(r.request.To, r.request.Target), NewKey: r.request.NewKey})
	}
	cmd := r.addFlags(clientCommand(&cobra.Command{
		Use:   "replay [ID...]",
		Short: "Send events again",
		Long: `Send events again, with a fresh retry budget.

An event named by ID goes to --target; else to the targets whose delivery is dead
or pending; else to all that want it today. With filters, only the deliveries
that match are sent, so --status dead never resends one that succeeded.

The idempotency key stays the same, so a target that remembers it does not act
twice. With --new-key it acts again.`,
		Example: `  hookonce replay evt_123 --wait
  hookonce replay evt_123 --target billing --new-key
  hookonce replay --status dead --since 2h --dry-run
  hookonce replay --target old-name --status pending --to new-name`,
	}, r.run))
	flags := cmd.Flags()
	flags.BoolVar(&r.request.NewKey, "new-key", false, "use a new idempotency key, so that the target acts again")
	flags.Var((*filterValue)(&r.request.To), "to", "send to the target with this `NAME` instead, as for orphaned deliveries")
	flags.BoolVar(&r.wait, "wait", false, "report what the targets answer, and fail unless they take every event")
	flags.DurationVar(&r.timeout, "timeout", time.Minute, "how long --wait waits for each answer")
	cmd.MarkFlagsMutuallyExclusive("wait", "dry-run")
	completeFlag(cmd, "to", completeWith(targetNames))
	return cmd
}

func (r *replayCommand) run(ctx context.Context, c console, ids []string) (err error) {
	if len(ids) > 0 && r.request.To != "" && r.request.Target != "" {
		return errors.New("with IDs, --to and --target mean the same; give one")
	}
	if !r.wait {
		return r.action.run(ctx, c, ids)
	}

	var selected []api.Event
	if len(ids) == 0 && r.request.Filter != (api.Filter{}) {
		// The replay changes their status, so the filter would not find them later.
		if selected, err = c.listForWait(ctx, r.request.Filter); err != nil {
			return err
		}
	}
	report, err := r.perform(ctx, c, ids)
	replayed := report.Results
	if err == nil && report.Job != nil {
		replayed, err = c.replayedBy(ctx, *report.Job, selected)
	}
	var waitErr error
	report.Answers, waitErr = c.awaitAnswers(ctx, replayed, r.timeout)
	return errors.Join(err, waitErr, report.printTo(c))
}
