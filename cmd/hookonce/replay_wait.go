package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/terminal"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/web/api"
	"github.com/hookonce/hookonce/web/client"
)

const mostAwaited = 10_000

// targetAnswer is what became of one replayed delivery.
type targetAnswer struct {
	ID     storage.ID     `json:"id"`
	Target string         `json:"target"`
	Status storage.Status `json:"status"`
	// Attempt is the newest since the replay. Without one, Reason says why.
	Attempt *api.Attempt `json:"attempt,omitempty"`
	Reason  string       `json:"reason,omitempty"`
}

func (c console) listForWait(ctx context.Context, filter api.Filter) ([]api.Event, error) {
	list, err := c.collectEvents(ctx, filter, "", mostAwaited+1)
	if len(list.Events) > mostAwaited {
		return nil, fmt.Errorf("--wait follows at most %s; narrow the filter, or watch `hookonce targets` instead", terminal.Count(mostAwaited, "event"))
	}
	slices.Reverse(list.Events)
	return list.Events, err
}

// replayedBy reads from each event's history what a job did to it.
func (c console) replayedBy(ctx context.Context, job api.Job, selected []api.Event) (replayed []api.Result, err error) {
	for _, listed := range selected {
		event, err := c.Event(ctx, client.RefTo(listed.ID))
		if err != nil {
			return nil, err
		}
		for _, did := range event.Actions {
			if did.Job != job.ID.String() {
				continue
			}
			if job.To != "" { // the others were discarded
				did.Targets = slices.DeleteFunc(did.Targets, func(target string) bool { return target != job.To })
			}
			replayed = append(replayed, api.Result{ID: event.ID, At: did.At, Targets: did.Targets})
		}
	}
	return replayed, nil
}

// awaitAnswers fails unless every delivery was taken.
func (c console) awaitAnswers(ctx context.Context, replayed []api.Result, timeout time.Duration) (answers []targetAnswer, err error) {
	if len(replayed) == 0 {
		return nil, nil
	}
	targets, err := c.Targets(ctx)
	if err != nil {
		return nil, err
	}
	// silent says why a target is not worth waiting for.
	silent := map[string]string{}
	for _, target := range targets.Targets {
		if target.Paused {
			silent[target.Name] = "the target is paused"
		}
	}

	untaken := 0
	for _, result := range replayed {
		for _, target := range result.Targets {
			answer, err := c.awaitAnswer(ctx, result, target, timeout, silent)
			if err != nil {
				return answers, err
			}
			if answers = append(answers, answer); answer.Status != storage.Delivered {
				untaken++
			}
			if !c.json {
				c.say("%s", answer)
			}
		}
	}
	if untaken > 0 {
		err = fmt.Errorf("%d of %s did not get through", untaken, terminal.Count(len(answers), "delivery"))
	}
	return answers, err
}

func (c console) awaitAnswer(ctx context.Context, result api.Result, target string, timeout time.Duration, silent map[string]string) (targetAnswer, error) {
	answer := targetAnswer{ID: result.ID, Target: target}
	for began, pause := time.Now(), 5*time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		event, err := c.Event(ctx, client.RefTo(result.ID))
		if err != nil {
			return answer, err
		}
		delivery := event.Deliveries[slices.IndexFunc(event.Deliveries, func(d api.Delivery) bool { return d.Target == target })]
		answer.Status = delivery.Status
		if time.Since(began) > timeout {
			silent[target] = "no answer within " + timeout.String()
		}
		switch newest := len(delivery.Attempts) - 1; {
		case newest >= 0 && !delivery.Attempts[newest].At.Before(result.At):
			answer.Attempt = &delivery.Attempts[newest]
		case delivery.Status != storage.Pending:
			answer.Reason = delivery.Error
		case silent[target] != "":
			answer.Reason = silent[target]
		default:
			if err = sleepUnlessDone(ctx, pause); err == nil {
				continue
			}
		}
		return answer, err
	}
}

func (a targetAnswer) String() string {
	text := fmt.Sprintf("%s to %s: %s", a.ID, a.Target, a.Status)
	if a.Status == storage.Pending {
		text += ", and stays queued"
	}
	if a.Attempt != nil {
		return fmt.Sprintf("%s (%s, in %.0f ms)", text, describeAttempt(*a.Attempt), a.Attempt.DurationMS)
	}
	if a.Reason != "" {
		text += " (" + terminal.Line(a.Reason) + ")"
	}
	return text
}
