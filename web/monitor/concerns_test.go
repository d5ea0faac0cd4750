package monitor_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/receiver"
	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
)

func TestAnOldBacklogMattersUnlessPaused(t *testing.T) {
	inWorld(t, settings, func(t *testing.T, w *world) {
		event := w.accept("shop", storage.Pending)
		w.restartAfter(15*time.Minute - 2*moment)
		w.expectAfter(moment)
		got := w.expectAfter(2*moment, "firing backlog/billing")
		assert.Equal(t, "hookonce: Target billing has a backlog of 1 delivery, and the oldest has waited 15 minutes.", got[0].Text)

		require.NoError(t, w.control.SetPaused(t.Context(), "billing", true, "test"))
		assert.Empty(t, w.concerns())
		require.NoError(t, w.control.SetPaused(t.Context(), "billing", false, "test"))
		assert.Equal(t, []string{"backlog/billing"}, w.concerns())
		w.discard(event)
		w.expectAfter(moment, "resolved backlog/billing")
	})
}

func TestAReplayedEventWaitsFromItsReplay(t *testing.T) {
	inWorld(t, settings, func(t *testing.T, w *world) {
		event := w.accept("shop", storage.Delivered)
		w.restartAfter(day)
		_, err := w.control.Replay(t.Context(), event, control.Replay{Target: "billing"})
		require.NoError(t, err)
		assert.Empty(t, w.concerns())
		w.restartAfter(16 * time.Minute)
		assert.Equal(t, []string{"backlog/billing"}, w.concerns())
	})
}

func TestOrphansAreNotAlsoABacklog(t *testing.T) {
	inWorld(t, settings, func(t *testing.T, w *world) {
		orphan := w.accept("legacy", storage.Pending)
		w.expectAfter(moment, "firing orphans/billing")
		w.restartAfter(20 * time.Minute)
		w.accept("shop", storage.Pending)
		assert.Equal(t, []string{"orphans/billing"}, w.concerns())
		w.restartAfter(20 * time.Minute)
		w.expectAfter(moment, "firing backlog/billing")
		w.discard(orphan)
		w.expectAfter(moment, "resolved orphans/billing")
	})
}

func TestARunOfRefusalsEndsWithAnAuthenticWebhookOrInTime(t *testing.T) {
	inWorld(t, settings, func(t *testing.T, w *world) {
		w.refuse("shop", provider.Mismatch, 4)
		w.refuse("shop", receiver.CauseUnavailable, 10)
		w.refuse("", receiver.CauseUnknownSource, 10)
		w.expectAfter(moment)
		w.meter.Received("shop", true, 0)
		w.refuse("shop", provider.Mismatch, 4)
		w.expectAfter(moment)

		w.addNode().refuse("shop", provider.Mismatch, 1)
		got := w.expectAfter(2*moment, "firing refusals/shop")
		assert.Equal(t, "hookonce: Source shop has refused its last 5 requests.", got[0].Text)
		w.meter.Received("shop", false, 0)
		w.expectAfter(moment, "resolved refusals/shop")

		w.refuse("code", provider.Missing, 5)
		assert.Equal(t, []string{"refusals/code"}, w.concerns())
		w.restartAfter(time.Hour)
		assert.Empty(t, w.concerns())
	})
}

func TestSilenceIsTimedAcrossRestartsEvenIfNothingEverCame(t *testing.T) {
	inWorld(t, strings.Replace(settings, "whsec_one", "whsec_one, expect_every: 2d", 1), func(t *testing.T, w *world) {
		w.restartAfter(day + time.Hour)
		w.expectAfter(moment)
		w.restartAfter(day)
		got := w.expectAfter(moment, "firing silent/shop")
		assert.Equal(t, "hookonce: Source shop has sent nothing in the 2 days since it was set up.", got[0].Text)

		w.accept("shop", storage.Delivered)
		w.expectAfter(moment, "resolved silent/shop")
		w.restartAfter(2*day - 3*moment)
		w.expectAfter(moment)
		got = w.expectAfter(2*moment, "firing silent/shop")
		assert.Equal(t, "hookonce: Source shop has sent nothing for 2 days.", got[0].Text)
	})
}

func TestALowDiskMattersBesideOtherTroubles(t *testing.T) {
	inWorld(t, settings, func(t *testing.T, w *world) {
		w.accept("shop", storage.Dead)
		w.expectAfter(moment, "firing dead/billing")
		w.shutDown()
		w.start(1 << 60)
		assert.Equal(t, []string{"disk/", "dead/billing"}, w.concerns())
		assert.Contains(t, w.expectAfter(moment, "firing disk/")[0].Text, "Webhooks get 503 because the disk is nearly full")
		w.restartAfter(time.Second)
		w.expectAfter(moment, "resolved disk/")
	})
}

func TestAFailedReloadMattersUntilOneSucceedsAndItsTextIsInert(t *testing.T) {
	inWorld(t, settings, func(t *testing.T, w *world) {
		w.Reloaded(errors.New("hookonce.yaml:3: <!channel> & @all: unknown key\nhookonce.yaml:4: another"))
		assert.Equal(t,
			"hookonce: The last reload failed, so the old settings still apply: hookonce.yaml:3: &lt;!channel&gt; &amp; @\u200ball: unknown key",
			w.expectAfter(moment, "firing reload/")[0].Text)
		w.Reloaded(nil)
		w.expectAfter(moment, "resolved reload/")
	})
}
