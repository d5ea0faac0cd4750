package main

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/web/api"
)

func TestReplayWaitsAndReportsWhatTheTargetAnswered(t *testing.T) {
	t.Parallel()
	d := openDesk(t, "")
	id := d.settle("evt_1", storage.Dead)
	key := func() string { return d.target.next(t).header.Get("Idempotency-Key") }
	first := key()

	assert.Contains(t, d.refused("replay", "evt_1", "evt_typo"), "evt_typo")
	assert.Contains(t, d.ok("replay", "evt_1", "--dry-run"), id)
	assert.Equal(t, storage.Dead, d.statusOf(id))

	assert.Contains(t, d.ok("replay", "evt_1", id, "--wait"), id+" to app: delivered (200 OK")
	assert.Equal(t, first, key())
	report := parsed[actionReport](t, d.ok("replay", id, "--new-key", "--wait", "--json"))
	assert.Equal(t, 3, report.Answers[0].Attempt.Number)
	assert.NotEqual(t, first, key())
	assert.Contains(t, d.ok("show", id), "replay with a new key for app, by CLI from 127.0.0.1")

	d.status.Store(http.StatusGone)
	printed, err := d.run("replay", id, "--wait")
	assert.Error(t, err)
	assert.Contains(t, printed, "dead (410 Gone")

	assert.Equal(t, "Paused app, with 0 deliveries pending.\n", d.ok("pause", "app"))
	printed, err = d.run("replay", id, "--wait")
	assert.Error(t, err)
	assert.Contains(t, printed, "stays queued (the target is paused)")
	d.ok("discard", id)
	assert.Equal(t, storage.Discarded, d.statusOf(id))
	assert.Equal(t, control.Active, parsed[api.Target](t, d.ok("resume", "app", "--json")).State)
}

func TestBulkActionsCountAndAskFirst(t *testing.T) {
	t.Parallel()
	d := openDesk(t, "")
	fine, dead := d.settle("evt_fine", storage.Delivered), d.settle("evt_dead", storage.Dead)

	for want, args := range map[string][]string{
		"give IDs, or filters": {"replay", "--yes"},
		"either IDs or":        {"replay", "evt_dead", "--status", "dead"},
		"it is empty":          {"erase", "--status", "dead", "--source", "", "--yes"},
		"only once":            {"erase", "--status", "pending", "--status", "dead", "--yes"},
		"is not a status":      {"erase", "--status", "failed", "--yes"},
		"for all its targets":  {"erase", "evt_dead", "--target", "app"},
		"add --yes":            {"erase", "--status", "dead"},
	} {
		assert.Contains(t, d.refused(args...), want)
	}
	assert.Equal(t, "Would replay 1 event (app: 1). Nothing was changed.\n", d.ok("replay", "--status", "dead", "--dry-run"))
	assert.Equal(t, storage.Dead, d.statusOf(dead))

	assert.Contains(t, d.ok("replay", "--status", "dead", "--yes", "--wait"), "Queued 1 event (app: 1).\n"+dead+" to app: delivered")

	// An event that comes while the question stands is not covered by the answer.
	var asked output
	erase := d.cli("erase", "--source", "stripe")
	erase.Stderr = &asked
	keyboard, err := erase.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, erase.Start())
	asked.await(t, "This will erase 2 events (app: 2). It cannot be undone.", 1)
	later := d.settle("evt_later", storage.Delivered)
	fmt.Fprintln(keyboard, "Y")
	require.NoError(t, erase.Wait())
	assert.Contains(t, d.refused("show", "evt_fine"), "expired or been erased")
	assert.Equal(t, fine, d.accept(stripeEvent("evt_fine")), "the dedupe record stays")
	assert.Equal(t, "Erased "+later+" (app).\n", d.ok("erase", "evt_later"))
}

func TestAnInterruptCancelsABulkReplay(t *testing.T) {
	t.Parallel()
	// At this rate the job, which keeps pace with the target, would take an hour.
	d := openDesk(t, "    rate: 10/m\n")
	var senders errgroup.Group
	senders.SetLimit(32)
	for i := range 800 {
		senders.Go(func() error { _, err := d.post(t.Context(), stripeEvent(fmt.Sprint("evt_", i))); return err })
	}
	require.NoError(t, senders.Wait())

	var printed output
	replay := d.cli("replay", "--source", "stripe", "--yes")
	replay.Stderr = &printed
	require.NoError(t, replay.Start())
	printed.await(t, "Press Ctrl-C", 1)
	require.NoError(t, replay.Process.Signal(os.Interrupt))
	assert.Error(t, replay.Wait())
	assert.Contains(t, printed.String(), "cancelled after")
	assert.Regexp(t, "replay +cancelled", d.ok("jobs"))
}

func TestAWrongSecretIsExplainedAndThenReverified(t *testing.T) {
	t.Parallel()
	d := openDesk(t, "")
	d.configure(strings.Replace(stripeTo(d.target.URL), testSecret, "whsec_the_new_one", 1))
	d.log.await(t, "reloaded", 1)
	refusal, err := d.post(t.Context(), stripeEvent("evt_1"))
	require.NoError(t, err)
	require.Equal(t, http.StatusUnauthorized, refusal.status)
	assert.Regexp(t, "stripe +127.0.0.1 +mismatch +\\S", d.ok("rejections", "stripe"))

	d.configure(stripeTo(d.target.URL))
	d.log.await(t, "reloaded", 2)
	assert.Equal(t, "Checked 1 request: 1 admitted, 0 received before, 0 still refused.\n", d.ok("reverify", "stripe"))
	assert.Equal(t, stripeEvent("evt_1"), d.target.next(t).body)
}
