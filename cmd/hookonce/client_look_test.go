package main

import (
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/stripe/stripe-go/v85/webhook"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/web/api"
)

func TestEventsAndShowTellWhyAnEventDidNotArrive(t *testing.T) {
	t.Parallel()
	d := openDesk(t, "")
	dead, fine := d.settle("evt/1", storage.Dead), d.settle("evt_2", storage.Delivered)

	assert.Regexp(t, `^ID +RECEIVED.*\n`+dead+` .* stripe +charge.succeeded +evt/1 +dead +0 +app\n$`, d.ok("events", "--status", "dead"))
	page := parsed[api.EventList](t, d.ok("events", "--json", "-n", "1", "--since", "1h"))
	assert.Equal(t, fine, page.Next)
	assert.Contains(t, d.ok("events", "--cursor", page.Next), dead)

	shown := d.ok("show", "evt/1")
	assert.Regexp(t, `To app: dead.*\n  Key hk_.*\n  #1 .* 410 Gone`, shown)
	assert.Contains(t, shown, `"amount": 100`)
	assert.Equal(t, string(stripeEvent("evt/1")), d.ok("show", dead, "--body"))
	assert.Contains(t, d.refused("show", "evt_3"), `no event has the ID "evt_3"`)
	assert.Contains(t, d.refused("show"), "hookonce show ID")
	assert.Regexp(t, `app +http://127.0.0.1:\d+ +active +0 +- +1 +1 `, d.ok("targets"))
	assert.Regexp(t, `stripe +stripe .*/hooks/stripe\n`, d.ok("sources"))
	assert.Contains(t, d.ok("__complete", "pause", ""), "app\n")
}

func TestShowSaysWhatAPendingDeliveryWaitsFor(t *testing.T) {
	t.Parallel()
	d := openDesk(t, "    order_by: type\n    retry: {min: 1h}\n")
	d.status.Store(http.StatusConflict)
	d.accept(stripeEvent("evt_1"))
	d.accept(stripeEvent("evt_2"))
	d.log.await(t, "attempt failed", 1)
	assert.Contains(t, d.ok("show", "evt_1"), "To app: pending, next try at ")
	assert.Contains(t, d.ok("show", "evt_2"), "To app: pending, after any earlier event with the order key charge.succeeded\n")
	d.ok("pause", "app")
	assert.Contains(t, d.ok("show", "evt_1"), "To app: pending, and held because the target is paused\n")
}

func TestSendersTextIsInertInEveryCommand(t *testing.T) {
	t.Parallel()
	d := openDesk(t, "")
	const hostile = "\\u001b]0;x\\u0007\u009b2J\u202e"
	body := `{"id":"evt` + hostile + `","type":"t` + hostile + `"}`
	file := filepath.Join(d.dir, "event.json")
	require.NoError(t, os.WriteFile(file, []byte(body), 0o600))
	d.ok("send", "stripe", file, "-H", "X-Note: \u202e\u009b")
	id := parsed[api.EventList](t, d.ok("events", "--json")).Events[0].ID.String()

	for _, args := range [][]string{{"events"}, {"events", "--json"}, {"show", id}, {"show", id, "--json"}, {"erase", id, "--dry-run"}, {"check", "--event", file}} {
		printed := d.ok(args...)
		assert.Contains(t, printed, `\u202e`, args)
		assert.False(t, strings.ContainsAny(printed, "\x1b\a\u009b\u202e"), "%v: %q", args, printed)
	}
}

// beginUpload returns once the server has noted the arrival and asked for the body.
func beginUpload(t *testing.T, d *desk, providerID string) (finish func()) {
	t.Helper()
	body := stripeEvent(providerID)
	reader, writer := io.Pipe()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, d.hooks+"/hooks/stripe", reader)
	require.NoError(t, err)
	request.Header.Set("Expect", "100-continue")
	request.Header.Set("Stripe-Signature", webhook.GenerateTestSignedPayload(&webhook.UnsignedPayload{Payload: body, Secret: testSecret}).Header)
	request.ContentLength = int64(len(body))
	go func() { _, _ = exchange(request) }() // the test sees whether the event is stored
	_, err = writer.Write(body[:1])
	require.NoError(t, err)
	return func() {
		_, err := writer.Write(body[1:])
		require.NoError(t, errors.Join(err, writer.Close()))
	}
}

func TestTailPrintsEachEventOnceEvenIfItIsStoredLate(t *testing.T) {
	t.Parallel()
	d := openDesk(t, "")
	d.accept(stripeEvent("evt_hidden"))
	d.accept(stripeEvent("evt_last"))
	var printed output
	tail := d.cli("tail", "-n", "1")
	tail.Stdout = &printed
	require.NoError(t, tail.Start())
	printed.await(t, "evt_last", 1)

	finishSlowest := beginUpload(t, d, "evt_slowest")
	time.Sleep(pollLookBack) // so late that only a sweep can find it
	finishSlow := beginUpload(t, d, "evt_slow")
	d.accept(stripeEvent("evt_quick"))
	printed.await(t, "evt_quick", 1)
	finishSlow()
	printed.await(t, "evt_slow", 1)
	finishSlowest()
	printed.await(t, "evt_slowest", 1)

	d.stop(syscall.SIGTERM)
	d.start()
	d.accept(stripeEvent("evt_after_restart"))
	printed.await(t, "evt_after_restart", 1)
	require.NoError(t, tail.Process.Signal(os.Interrupt))
	require.NoError(t, tail.Wait())
	assert.Equal(t, 5, strings.Count(printed.String(), "\n"), printed.String())
}

func TestCommandsFindTheServerOrSayHow(t *testing.T) {
	t.Parallel()
	d, elsewhere := openDesk(t, ""), t.TempDir()
	file, url, token := filepath.Join(d.dir, "hookonce.yaml"), "HOOKONCE_ADMIN_URL="+d.admin, "HOOKONCE_ADMIN_TOKEN="+testToken
	nowhere := "HOOKONCE_ADMIN_URL=http://" + freeAddress(t)

	succeeds(t, withEnv(hookonce(t, elsewhere, "targets"), url, token))
	succeeds(t, withEnv(hookonce(t, elsewhere, "targets", "-c", file), nowhere, "HOOKONCE_ADMIN_TOKEN=wrong"))
	assert.Contains(t, succeeds(t, hookonce(t, elsewhere, "health", "-c", file)), "is ready")
	assert.Contains(t, fails(t, hookonce(t, elsewhere, "targets")), "no server has run here")
	assert.Contains(t, fails(t, hookonce(t, elsewhere, "targets", "-c", "typo.yaml")), "typo.yaml")
	assert.Contains(t, fails(t, withEnv(d.cli("targets"), "HOOKONCE_ADMIN_TOKEN=wrong")), "refused the admin token")
	assert.Contains(t, fails(t, withEnv(d.cli("targets"), "HOOKONCE_ADMIN_URL=localhost:1", token)), "is not a URL")
	assert.Contains(t, fails(t, withEnv(d.cli("targets"), "HOOKONCE_ADMIN_URL=other-scheme://elsewhere")), "set HOOKONCE_ADMIN_TOKEN too")

	d.stop(syscall.SIGTERM)
	assert.Regexp(t, "no hookonce answers at "+d.admin+".*\nStart one with", d.refused("events"))
	assert.Contains(t, d.refused("health"), "no hookonce answers")
	assert.Contains(t, d.refused("send", "stripe"), "no hookonce answers")
}

func TestClientCommandsWorkBesideAServerWithNoFile(t *testing.T) {
	t.Parallel()
	target, hooks, admin := startSink(t, nil), freeAddress(t), freeAddress(t)
	p := &process{t: t, dir: t.TempDir()}
	secret, url := "HOOKONCE_SECRET="+testSecret, "HOOKONCE_ADMIN_URL=http://"+admin
	p.launch(withEnv(hookonce(t, p.dir, "serve", "--provider", "stripe", "--to", target.URL, "--listen", hooks, "--admin-listen", admin), secret))
	defer p.stop(syscall.SIGTERM)

	assert.Contains(t, fails(t, withEnv(hookonce(t, p.dir, "send", "stripe"), url)), "HOOKONCE_SECRET")
	assert.Contains(t, succeeds(t, withEnv(hookonce(t, p.dir, "send", "stripe"), url, secret)), "200 OK")
	id := target.next(t).header.Get("Hookonce-Event")
	assert.Contains(t, succeeds(t, withEnv(hookonce(t, p.dir, "events"), url)), id)
}
