package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/stripe/stripe-go/v85/webhook"
)

func TestServeNeedsNoFile(t *testing.T) {
	t.Parallel()
	target := startSink(t, nil)
	hooks, admin := freeAddress(t), freeAddress(t)
	p := &process{t: t, dir: t.TempDir(), hooks: "http://" + hooks}
	command := hookonce(t, p.dir, "serve", "--provider", "stripe", "--to", target.URL+"/private-path", "--listen", hooks, "--admin-listen", admin)
	command.Env = append(command.Env, "HOOKONCE_SECRET="+testSecret)
	banner := p.launch(command)
	defer p.stop(syscall.SIGTERM)

	assert.Contains(t, banner, hooks+"/hooks/stripe")
	assert.Contains(t, banner, "http://"+admin+"/")
	assert.NotContains(t, banner, "private-path")
	tokenFile := filepath.Join(p.dir, "hookonce-data", "admin-token")
	info, err := os.Stat(tokenFile)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode().Perm())
	token, err := os.ReadFile(tokenFile)
	require.NoError(t, err)
	assert.NotContains(t, banner+p.log.String(), strings.TrimSpace(string(token)))

	p.accept(stripeEvent("evt_1"))
	assert.Equal(t, stripeEvent("evt_1"), target.next(t).body)
}

func TestServeSaysWhyItCannotStart(t *testing.T) {
	t.Parallel()
	running := startServer(t, stripeTo("http://127.0.0.1:1/"))
	for want, run := range map[string]struct{ dir, args string }{
		"hookonce init":                {t.TempDir(), "serve"},
		"HOOKONCE_SECRET":              {t.TempDir(), "serve --provider stripe --to http://127.0.0.1:1/"},
		"another hookonce is using it": {running.dir, "serve"},
	} {
		printed, err := hookonce(t, run.dir, strings.Fields(run.args)...).CombinedOutput()
		require.Error(t, err)
		assert.Contains(t, string(printed), want)
	}
}

func TestHandlersVerifyWhatIsRelayedWithTheirOwnLibraries(t *testing.T) {
	t.Parallel()
	const ownSecret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
	stripeHandler, standardHandler := startSink(t, nil), startSink(t, nil)
	p := startServer(t, stripeTo(stripeHandler.URL)+fmt.Sprintf("  signed: {url: %s, secret: %s}\n", standardHandler.URL, ownSecret))

	// Old enough that a handler with a tolerance of a minute would refuse it.
	signed := webhook.GenerateTestSignedPayload(&webhook.UnsignedPayload{
		Payload: stripeEvent("evt_1"), Secret: testSecret, Timestamp: time.Now().Add(-3 * time.Minute),
	})
	require.Error(t, webhook.ValidatePayloadWithTolerance(signed.Payload, signed.Header, testSecret, time.Minute))
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, p.hooks+"/hooks/stripe", strings.NewReader(string(signed.Payload)))
	require.NoError(t, err)
	request.Header.Set("Stripe-Signature", signed.Header)
	got, err := exchange(request)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, got.status)

	keys := []string{}
	for _, replay := range [][]string{nil, {"replay", "evt_1", "--target", "app"}, {"replay", "evt_1", "--target", "app", "--new-key", "--yes"}} {
		if replay != nil {
			printed, err := p.run(replay...)
			require.NoError(t, err, printed)
		}
		relayed := stripeHandler.next(t)
		require.NoError(t, webhook.ValidatePayloadWithTolerance(relayed.body, relayed.header.Get("Stripe-Signature"), testSecret, time.Minute))
		keys = append(keys, relayed.header.Get("Idempotency-Key"))
	}
	assert.Equal(t, keys[0], keys[1])
	assert.NotEqual(t, keys[0], keys[2])

	verifier, err := standardwebhooks.NewWebhook(ownSecret)
	require.NoError(t, err)
	relayed := standardHandler.next(t)
	require.NoError(t, verifier.Verify(relayed.body, relayed.header))
}

func TestRealStripeBodiesArriveByteForByte(t *testing.T) {
	t.Parallel()
	folder := os.Getenv("HOOKONCE_TESTDATA")
	if folder == "" {
		t.Skip("HOOKONCE_TESTDATA is not set")
	}
	files, err := filepath.Glob(filepath.Join(folder, "stripe", "*.json"))
	require.NoError(t, err)
	require.NotEmpty(t, files)
	target := startSink(t, nil)
	p := startServer(t, stripeTo(target.URL))
	eventID := regexp.MustCompile(`"(test_)?evt_\w*"`)
	for i, file := range files {
		body, err := os.ReadFile(file)
		require.NoError(t, err)
		body = eventID.ReplaceAll(body, fmt.Appendf(nil, `"evt_%d"`, i)) // the files share placeholders
		p.accept(body)
		assert.Equal(t, string(body), string(target.next(t).body), file)
	}
}

func TestSimultaneousCopiesGetOneAnswerAndCauseOneDelivery(t *testing.T) {
	t.Parallel()
	target := startSink(t, nil)
	p := startServer(t, stripeTo(target.URL)+"    concurrency: 1\n")
	answers := make([]answer, 200)
	var senders sync.WaitGroup
	for i := range answers {
		senders.Go(func() {
			var err error
			answers[i], err = p.post(t.Context(), stripeEvent("evt_1"))
			assert.NoError(t, err)
		})
	}
	senders.Wait()
	firsts := 0
	for _, got := range answers {
		require.Equal(t, http.StatusOK, got.status)
		require.Equal(t, answers[0].body, got.body)
		if got.header.Get("Idempotent-Replayed") != "true" {
			firsts++
		}
	}
	assert.Equal(t, 1, firsts)

	p.accept(stripeEvent("evt_last"))
	assert.Equal(t, stripeEvent("evt_1"), target.next(t).body)
	assert.Equal(t, stripeEvent("evt_last"), target.next(t).body)
}

func TestNoAcknowledgedEventIsLostOrRekeyedByKills(t *testing.T) {
	t.Parallel()
	taken := make(chan call, 1<<16)
	target := startSink(t, func(got call) int {
		if rand.N(4) == 0 {
			return http.StatusInternalServerError
		}
		taken <- got
		return http.StatusOK
	})
	p := startServer(t, stripeTo(target.URL)+"    retry: {min: 10ms, max: 50ms}\n")

	const kills, perLife = 10, 150
	acknowledged := make(chan string)
	sending, stopSending := context.WithCancel(t.Context())
	var senders sync.WaitGroup
	var serial atomic.Int64
	for range 16 {
		senders.Go(func() {
			for sending.Err() == nil {
				body := stripeEvent(fmt.Sprint("evt_", serial.Add(1)))
				for sending.Err() == nil { // as a provider would
					if got, err := p.post(sending, body); err == nil && got.status == http.StatusOK {
						acknowledged <- string(body)
						break
					}
					<-time.After(5 * time.Millisecond)
				}
			}
		})
	}
	owed := map[string]bool{}
	for body := range acknowledged {
		owed[body] = true
		if len(owed)%perLife == 0 && sending.Err() == nil {
			p.stop(syscall.SIGKILL)
			if p.start(); len(owed) == kills*perLife {
				stopSending()
				go func() { senders.Wait(); close(acknowledged) }()
			}
		}
	}
	stopSending()

	for deadline := time.After(patience); len(owed) > 0; {
		select {
		case got := <-taken:
			delete(owed, string(got.body))
		case <-deadline:
			require.FailNow(t, "acknowledged events were lost", "%d of them", len(owed))
		}
	}
	keys := map[string]string{}
	for range len(target.calls) {
		got := target.next(t)
		key, body := got.header.Get("Idempotency-Key"), string(got.body)
		if earlier, seen := keys[body]; seen {
			require.Equal(t, earlier, key, body)
		}
		keys[body] = key
	}
}

func TestSigtermFinishesTheAttemptInFlight(t *testing.T) {
	t.Parallel()
	answerNow := make(chan struct{})
	target := startSink(t, func(call) int { <-answerNow; return http.StatusOK })
	p := startServer(t, stripeTo(target.URL))
	id := p.accept(stripeEvent("evt_1"))
	target.next(t)

	p.signal(syscall.SIGTERM)
	p.log.await(t, "stopping", 1)
	close(answerNow)
	<-p.exited
	assert.Zero(t, p.command.ProcessState.ExitCode())

	p.configure(stripeTo("http://127.0.0.1:1/")) // so that only the first attempt can have delivered it
	p.start()
	assert.Contains(t, p.api(http.MethodGet, "/api/events?status=delivered").body, id)
}

func TestReloadFollowsTheFileAndSurvivesABadOne(t *testing.T) {
	t.Parallel()
	first, second := startSink(t, nil), startSink(t, nil)
	p := startServer(t, stripeTo(first.URL))

	p.configure(stripeTo(second.URL) + "    concurency: 1\n")
	p.signal(syscall.SIGHUP)
	p.log.await(t, "the old one stays in force", 1)
	assert.Contains(t, p.log.String(), "concurency")
	p.accept(stripeEvent("evt_1"))
	assert.Equal(t, stripeEvent("evt_1"), first.next(t).body)

	p.configure(stripeTo(second.URL)) // and no signal
	p.log.await(t, "configuration reloaded", 1)
	p.accept(stripeEvent("evt_2"))
	assert.Equal(t, stripeEvent("evt_2"), second.next(t).body)
}
