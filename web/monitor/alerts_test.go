package monitor_test

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/web/monitor"
)

func TestATroubleIsToldOnceAnHourWhateverTheNodesAndRestarts(t *testing.T) {
	inWorld(t, settings, func(t *testing.T, w *world) {
		w.addNode()
		w.addNode()
		w.expectAfter(moment)
		w.setDown(true)
		w.expectAfter(moment, "firing down/billing")
		w.restartAfter(58 * time.Minute)
		w.addNode()
		w.expectAfter(time.Minute)
		got := w.expectAfter(2*time.Minute, "firing down/billing")
		assert.Equal(t, "hookonce: Target billing has been down for 1 hour, with 0 deliveries waiting.", got[0].Text)
		w.setDown(false)
		got = w.expectAfter(moment, "resolved down/billing")
		assert.Equal(t, "hookonce recovered: Target billing is no longer down.", got[0].Text)
		w.expectAfter(time.Minute)
	})
}

func TestFlappingMakesTwoMessagesAnHour(t *testing.T) {
	inWorld(t, settings, func(_ *testing.T, w *world) {
		for range 5 {
			w.setDown(true)
			time.Sleep(moment)
			w.setDown(false)
			time.Sleep(moment)
		}
		w.setDown(true)
		w.expectAfter(moment, "firing down/billing", "resolved down/billing")
		w.restartAfter(time.Hour)
		w.expectAfter(moment, "firing down/billing")
	})
}

func TestDeadDeliveriesAreToldAgainOnlyIfThereAreNewOnes(t *testing.T) {
	inWorld(t, settings, func(t *testing.T, w *world) {
		first := w.accept("shop", storage.Dead)
		w.expectAfter(moment, "firing dead/billing")
		second := w.accept("shop", storage.Dead)
		w.expectAfter(time.Minute)
		w.restartAfter(time.Hour)
		assert.Equal(t, "hookonce: Target billing has 2 dead deliveries to replay or discard.", w.expectAfter(moment, "firing dead/billing")[0].Text)
		w.restartAfter(2 * day)
		w.expectAfter(moment)

		w.discard(first)
		w.expectAfter(moment)
		third := w.accept("shop", storage.Dead)
		w.expectAfter(moment, "firing dead/billing")
		w.discard(second)
		w.discard(third)
		w.expectAfter(moment, "resolved dead/billing")
	})
}

func TestAFailedPostIsRetriedAndItsURLStaysOutOfTheLog(t *testing.T) {
	inWorld(t, settings, func(t *testing.T, w *world) {
		w.setDown(true)
		for _, failure := range []int64{noAnswer, http.StatusFound, http.StatusInternalServerError} {
			w.chat.failWith.Store(failure)
			w.expectAfter(40 * time.Second)
		}
		w.chat.failWith.Store(0)
		w.expectAfter(time.Minute, "firing down/billing")

		for _, told := range []string{"Target billing has been down", "deadline exceeded", "answered 302", "answered 500"} {
			assert.Contains(t, w.log.String(), told)
		}
		for _, secret := range []string{"bot", "hunter2", "T0PSECRET", "QUERYKEY"} {
			assert.NotContains(t, w.log.String(), secret)
		}
	})
}

func TestNoRecoveryFollowsAnAlertThatNeverWentOut(t *testing.T) {
	inWorld(t, settings, func(_ *testing.T, w *world) {
		w.chat.failWith.Store(http.StatusInternalServerError)
		w.setDown(true)
		w.expectAfter(moment)
		w.setDown(false)
		w.chat.failWith.Store(0)
		w.expectAfter(time.Minute)
	})
}

func TestAlertsGoOutOnceWhileTheStoreCannotBeWritten(t *testing.T) {
	inWorld(t, settings, func(_ *testing.T, w *world) {
		w.store.readOnly.Store(true)
		w.expectAfter(2*time.Minute, "firing disk/")
		w.store.readOnly.Store(false)
		w.expectAfter(moment, "resolved disk/")
		w.restartAfter(time.Second)
		w.store.readOnly.Store(true)
		w.expectAfter(moment)
	})
}

func TestAStoreThatIsAwayHidesTroublesButDoesNotEndThem(t *testing.T) {
	inWorld(t, settings, func(t *testing.T, w *world) {
		w.setDown(true)
		w.expectAfter(moment, "firing down/billing")
		w.store.away.Store(true)
		assert.Equal(t, []string{"store/"}, w.concerns())
		w.expectAfter(2*moment, "firing store/")
		w.expectAfter(time.Minute)
		w.store.away.Store(false)
		w.expectAfter(2*moment, "resolved store/")
	})
}

func TestOneNodesTroubleIsNotEndedByAHealthyNode(t *testing.T) {
	inWorld(t, settings+"storage: {postgres: 'postgres://db.test/hookonce'}\nadmin: {token: a-token-that-is-long-enough-to-pass}\n", func(_ *testing.T, w *world) {
		w.addNode().Reloaded(errors.New("bad file"))
		w.expectAfter(time.Minute, "firing reload/")
		w.restartAfter(time.Hour + time.Minute)
		w.expectAfter(moment, "resolved reload/")
	})
}

func TestWithoutAURLAlertsAreOnlyLogged(t *testing.T) {
	inWorld(t, strings.Replace(settings, "alerts:", "#", 1), func(t *testing.T, w *world) {
		w.setDown(true)
		w.expectAfter(time.Minute)
		assert.Equal(t, 1, strings.Count(w.log.String(), "msg=alert cause=down subject=billing"))
	})
}

func TestAlertsArePostedAsJSONWithTheURLsCredentials(t *testing.T) {
	t.Parallel()
	got := make(chan message, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var m message
		user, password, _ := r.BasicAuth()
		assert.Equal(t, "POST /services/T0PSECRET?key=QUERYKEY bot hunter2 application/json",
			strings.Join([]string{r.Method, r.RequestURI, user, password, r.Header.Get("Content-Type")}, " "))
		assert.NoError(t, json.NewDecoder(r.Body).Decode(&m))
		got <- m
	}))
	defer server.Close()
	w := newWorld(t, strings.Replace(settings, "chat.test", server.Listener.Addr().String(), 1))
	w.stop()
	w.setDown(true)
	w.run(monitor.New(w.options))
	require.Contains(t, (<-got).Text, "Target billing has been down")
}
