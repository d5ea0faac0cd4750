package monitor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
)

// Cause is a kind of trouble.
type Cause string

// The subject of the first four is a target, and of the next two a source.
// The rest have none.
const (
	CauseDown     Cause = "down"
	CauseDead     Cause = "dead"
	CauseBacklog  Cause = "backlog"
	CauseOrphans  Cause = "orphans"
	CauseRefusals Cause = "refusals"
	CauseSilent   Cause = "silent"
	CauseDisk     Cause = "disk"
	CauseStore    Cause = "store"
	CauseReload   Cause = "reload"
)

// A run of refusals is this many with nothing authentic between them. It is
// over when something authentic comes, or no more do.
const (
	refusalRun   = 5
	refusalLapse = time.Hour
)

// Concern is something that needs attention.
type Concern struct {
	Cause   Cause
	Subject string
	// Text is plain sentences that hold nothing written by a sender or a target.
	Text string
}

// Concerns lists what needs attention now, the node's own troubles first. A
// failing store is one of them, so the only error is that of ctx.
func (m *Monitor) Concerns(ctx context.Context) ([]Concern, error) {
	found, err := m.survey(ctx)
	if err != nil {
		return nil, err
	}
	return found.concerns, nil
}

// survey is one look at everything.
type survey struct {
	concerns []Concern
	// dead counts each target's dead deliveries.
	dead map[string]int64
	// blind means that the store could not be read, so a trouble that is not
	// listed may still be there.
	blind bool
}

func (s *survey) add(cause Cause, subject, format string, args ...any) {
	s.concerns = append(s.concerns, Concern{cause, subject, fmt.Sprintf(format, args...)})
}

func (m *Monitor) survey(caller context.Context) (*survey, error) {
	ctx, cancel := context.WithTimeout(caller, storeTimeout)
	defer cancel()
	s, config := &survey{dead: map[string]int64{}}, m.options.Config()

	trouble := m.options.Store.Ready(ctx)
	if errors.Is(trouble, storage.ErrDiskLow) {
		s.add(CauseDisk, "", "Webhooks get 503 because %v.", trouble)
		trouble = nil
	}
	if err := m.reloadError.Load(); err != nil {
		first, _, _ := strings.Cut((*err).Error(), "\n")
		s.add(CauseReload, "", "The last reload failed, so the old settings still apply: %s", first)
	}
	if trouble == nil {
		trouble = m.surveyTargets(ctx, s, config)
	}
	if trouble == nil {
		trouble = m.surveySources(ctx, s, config)
	}
	if errors.Is(trouble, context.DeadlineExceeded) {
		trouble = fmt.Errorf("it did not answer within %s", storeTimeout)
	}
	if s.blind = trouble != nil; s.blind {
		s.concerns = slices.Insert(s.concerns, 0, Concern{Cause: CauseStore, Text: fmt.Sprintf("The store is not ready: %v.", trouble)})
	}
	return s, caller.Err()
}

func (m *Monitor) surveyTargets(ctx context.Context, s *survey, config *configs.Config) error {
	targets, err := m.options.Control.Targets(ctx)
	if err != nil {
		return err
	}
	for _, target := range targets {
		name, pending := target.Name, target.Deliveries[storage.Pending]
		if target.State == control.Down {
			s.add(CauseDown, name, "Target %s has been down for %s, with %s waiting.", name, age(target.Gate.DownSince), deliveries(pending, ""))
		}
		if s.dead[name] = target.Deliveries[storage.Dead]; s.dead[name] > 0 {
			s.add(CauseDead, name, "Target %s has %s to replay or discard.", name, deliveries(s.dead[name], "dead "))
		}
		since, err := m.overdueSince(ctx, config, target)
		if err != nil {
			return err
		}
		if !since.IsZero() {
			s.add(CauseBacklog, name, "Target %s has a backlog of %s, and the oldest has waited %s.", name, deliveries(pending-target.Orphans, ""), age(since))
		}
		if target.Orphans > 0 {
			s.add(CauseOrphans, name, "Target %s has %s, whose source or target has left the settings.", name, deliveries(target.Orphans, "orphaned "))
		}
	}
	return nil
}

// overdueSince is when the target's backlog began, if that is too long ago. A
// replayed event has waited only since its replay, and orphans do not count.
func (m *Monitor) overdueSince(ctx context.Context, config *configs.Config, target control.Target) (time.Time, error) {
	overdue := func(since time.Time) bool { return !since.IsZero() && time.Since(since) > config.Alerts.BacklogAge }
	if target.State == control.Paused || target.Deliveries[storage.Pending] == target.Orphans || !overdue(target.Oldest) {
		return time.Time{}, nil
	}
	sources := []string{""}
	if target.Orphans > 0 {
		sources = config.SourceNames()
	}
	for _, source := range sources {
		filter := storage.Filter{Source: source, Target: target.Name, Status: storage.Pending}
		oldest, err := m.options.Store.List(ctx, storage.Query{Filter: filter, OldestFirst: true, Limit: 1})
		if err != nil {
			return time.Time{}, err
		}
		if len(oldest) > 0 && overdue(queuedAt(oldest[0], target.Name)) {
			return queuedAt(oldest[0], target.Name), nil
		}
	}
	return time.Time{}, nil
}

// queuedAt is when a pending delivery joined the queue.
func queuedAt(event *storage.Event, target string) time.Time {
	for _, action := range slices.Backward(event.Actions) {
		if slices.Contains(action.Targets, target) {
			return action.At
		}
	}
	return event.ReceivedAt
}

func (m *Monitor) surveySources(ctx context.Context, s *survey, config *configs.Config) error {
	recent, err := m.journal.read(ctx, ofSource, time.Now())
	if err != nil {
		return err
	}
	for _, name := range config.SourceNames() {
		r, every := recent[name], config.Sources[name].ExpectEvery
		if r.Run >= refusalRun && time.Since(r.LastRefusal) < refusalLapse {
			s.add(CauseRefusals, name, "Source %s has refused its last %s requests.", name, humanize.Comma(r.Run))
		}
		switch {
		case every == 0:
		case !r.LastEvent.IsZero() && time.Since(r.LastEvent) > every:
			s.add(CauseSilent, name, "Source %s has sent nothing for %s.", name, age(r.LastEvent))
		case r.LastEvent.IsZero() && !r.Expected.IsZero() && time.Since(r.Expected) > every:
			s.add(CauseSilent, name, "Source %s has sent nothing in the %s since it was set up.", name, age(r.Expected))
		}
	}
	return nil
}

// recovery says that a trouble is over.
func recovery(cause Cause, subject string) string {
	switch cause {
	case CauseDown:
		return "Target " + subject + " is no longer down."
	case CauseDead:
		return "Target " + subject + " has no dead deliveries left."
	case CauseBacklog:
		return "Target " + subject + " no longer has an overdue backlog."
	case CauseOrphans:
		return "Target " + subject + " has no orphaned deliveries left."
	case CauseRefusals:
		return "Source " + subject + " is no longer refusing every request."
	case CauseSilent:
		return "Source " + subject + " is no longer overdue."
	case CauseDisk:
		return "The disk has room again."
	case CauseReload:
		return "The settings have loaded."
	default:
		return "The store is ready again."
	}
}

func deliveries(count int64, adjective string) string {
	return humanize.Comma(count) + " " + adjective + english.PluralWord(int(count), "delivery", "deliveries")
}

func age(since time.Time) string {
	return strings.TrimSpace(humanize.RelTime(since, latest(time.Now(), since.Add(time.Second)), "", ""))
}
