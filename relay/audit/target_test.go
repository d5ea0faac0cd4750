package audit_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/stripe/stripe-go/v85/webhook"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/relay/audit"
)

const (
	secret = "whsec_c2VjcmV0LW9mLXRoZS10YXJnZXQtdW5kZXItYXVkaXQ="
	signed = "secret: " + secret
	body   = `{"note":"evt_1","id":"evt_1","data":{"object":{"id":"order_1","amount":100}}}`
	// work is how long a target with a fault of timing stays open to it.
	work = 400 * time.Millisecond
)

// optionsFor has a Stripe source, and a target with one more line of settings.
func optionsFor(t *testing.T, url, setting string) audit.Options {
	t.Helper()
	config, err := configs.Parse(fmt.Appendf(nil,
		"sources:\n  stripe: {provider: stripe, secret: %s}\ntargets:\n  app:\n    url: %s\n    %s\n", secret, url, setting), "hookonce.yaml")
	require.NoError(t, err)
	return audit.Options{Target: config.Targets["app"], Source: config.Sources["stripe"], Body: []byte(body)}
}

func run(t *testing.T, options audit.Options) audit.Report {
	t.Helper()
	report, err := audit.Run(t.Context(), options, func(audit.Finding) {})
	require.NoError(t, err)
	return report
}

type verdicts map[string]audit.Verdict

// blemishes leaves out the clauses that passed.
func blemishes(report audit.Report) verdicts {
	found := verdicts{}
	for _, finding := range report.Findings {
		if finding.Verdict != audit.Passed {
			found[finding.Clause] = finding.Verdict
		}
	}
	return found
}

// toy is a target whose manner with keys is up to the test.
type toy struct {
	effects atomic.Int64
	seen    sync.Map
	// busy is held for reading by each request, so that the probe can wait for all.
	busy sync.RWMutex
}

// request is what a toy's manner gets. Its context ends when the caller hangs up.
type request struct {
	*http.Request
	key, body string
}

// manner acts or does not, and returns a status.
type manner func(*toy, request) int

// start serves a toy, over HTTP/2 if it is to be secure, and returns options that probe it.
func start(t *testing.T, handle manner, secure bool) audit.Options {
	t.Helper()
	target, server := &toy{}, httptest.NewUnstartedServer(nil)
	server.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		target.busy.RLock()
		defer target.busy.RUnlock()
		if body, err := io.ReadAll(r.Body); err == nil {
			w.WriteHeader(handle(target, request{r, r.Header.Get("Idempotency-Key"), string(body)}))
		}
	})
	if server.EnableHTTP2 = secure; secure {
		server.StartTLS()
	} else {
		server.Start()
	}
	t.Cleanup(server.Close)

	options := optionsFor(t, server.URL, "")
	options.Target.TLS = server.Client().Transport.(*http.Transport).TLSClientConfig
	options.Probe = func(context.Context) (string, error) {
		target.busy.Lock()
		defer target.busy.Unlock()
		return strconv.FormatInt(target.effects.Load(), 10), nil
	}
	return options
}

// careful adds the refusals that come before any look at the books.
func careful(next manner) manner {
	return func(target *toy, r request) int {
		if webhook.ValidatePayload([]byte(r.body), r.Header.Get("Stripe-Signature"), secret) != nil {
			return http.StatusUnauthorized
		}
		if r.key == "" {
			return http.StatusBadRequest
		}
		if kept, known := target.seen.Load(r.key); known && kept != r.body {
			return http.StatusUnprocessableEntity
		}
		return next(target, r)
	}
}

func (target *toy) once(key, body string) int {
	if _, known := target.seen.LoadOrStore(key, body); !known {
		target.effects.Add(1)
	}
	return http.StatusOK
}

func keepsKeys(target *toy, r request) int { return target.once(r.key, r.body) }

func ignoresKeys(target *toy, _ request) int {
	target.effects.Add(1)
	return http.StatusOK
}

func checksThenInserts(target *toy, r request) int {
	if _, known := target.seen.Load(r.key); !known {
		target.effects.Add(1)
		hungUp(r)
		target.seen.Store(r.key, r.body)
	}
	return http.StatusOK
}

func forgetsOnHangUp(target *toy, r request) int {
	if _, known := target.seen.LoadOrStore(r.key, r.body); !known {
		target.effects.Add(1)
		if hungUp(r) {
			target.seen.Delete(r.key)
		}
	}
	return http.StatusOK
}

func dropsWorkOnHangUp(target *toy, r request) int {
	if _, known := target.seen.LoadOrStore(r.key, r.body); !known && !hungUp(r) {
		target.effects.Add(1)
	}
	return http.StatusOK
}

// hungUp stands for slow work, which ends early if the caller goes.
func hungUp(r request) bool {
	select {
	case <-r.Context().Done():
		return true
	case <-time.After(work):
		return false
	}
}
