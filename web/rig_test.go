package web

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/receiver"
	"github.com/hookonce/hookonce/receiver/listen"
	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/badger"
	"github.com/hookonce/hookonce/web/api"
	"github.com/hookonce/hookonce/web/monitor"
)

const (
	adminToken   = "the-admin-token-0123456789"
	metricsToken = "the-metrics-token-0123456789"
	// patience only ends a test that is already failing.
	patience = time.Minute
)

// settings has a target, billing, that is dead at once while the sink fails.
const settings = `
admin: {token: TOKEN, metrics_token: METRICS}
sources:
  shop: {provider: none, id: json:id, type: json:type}
  other: {provider: none, id: json:id, type: json:type}
  vault: {provider: token, secret: the-right-source-secret, token: {header: X-Token}, id: json:id, type: json:type}
targets:
  billing: {url: "SINK/private-path?key=private-key", sources: [shop, other, vault], types: ["invoice.*"], give_up_on: [400]}
`

// rig is a whole server on real Badger and sockets, with a sink as its target.
type rig struct {
	t       testing.TB
	dir     string
	config  atomic.Pointer[configs.Config]
	options Options
	relay   *relay.Relay
	// admin and hooks are base URLs with no final slash.
	admin, hooks, sink string
	failing            atomic.Bool
	// keys gets the idempotency key of each request to the sink.
	keys chan string
}

// newRig takes pairs of old and new text, with which it edits the settings.
func newRig(t testing.TB, edits ...string) *rig {
	t.Helper()
	r := &rig{t: t, dir: t.TempDir(), keys: make(chan string, 1<<12)}
	sink := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if r.failing.Load() {
			http.Error(w, "no such invoice", http.StatusBadRequest)
		}
		r.keys <- request.Header.Get("Idempotency-Key")
	}))
	t.Cleanup(sink.Close)
	r.sink = sink.URL
	r.configure(edits...)

	log := slog.New(slog.DiscardHandler)
	store, err := badger.Open(badger.Options{Dir: filepath.Join(r.dir, "data"), Log: log, OnFailure: func(err error) { t.Error(err) }})
	require.NoError(t, err)
	config, meter := r.config.Load, monitor.NewMeter()
	r.relay = relay.New(relay.Options{Store: store, Config: config, Log: log, Observer: meter})
	o := Options{Store: store, Config: config, Log: log, Token: func() string { return string(config().Admin.Token) }}
	o.Receiver = receiver.New(receiver.Options{Store: store, Config: config, Route: relay.Route, Log: log, Observer: meter})
	o.Control = control.New(store, r.relay, config, log)
	o.Monitor = monitor.New(monitor.Options{Meter: meter, Store: store, Control: o.Control, Receiver: o.Receiver, Config: config, Log: log})
	r.options = o

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	r.hooks = "http://" + listener.Addr().String()
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { r.relay.Run(ctx) })
	running.Go(func() { o.Control.RunJobs(ctx) })
	running.Go(func() { _ = o.Receiver.Serve(ctx, listener, listen.Limits{Connections: 100}) })
	t.Cleanup(func() {
		stop()
		running.Wait()
		require.NoError(t, store.Close())
	})
	r.admin = r.serve(o)
	return r
}

// serve starts an admin server that shares no memory with the others, as on
// another node or after a restart.
func (r *rig) serve(options Options) string {
	handler, err := New(options)
	require.NoError(r.t, err)
	server := httptest.NewServer(handler)
	r.t.Cleanup(server.Close)
	return server.URL
}

func (r *rig) configure(edits ...string) {
	yaml := strings.NewReplacer(edits...).Replace(settings)
	yaml = strings.NewReplacer("TOKEN", adminToken, "METRICS", metricsToken, "SINK", r.sink).Replace(yaml)
	config, err := configs.Parse([]byte(yaml), filepath.Join(r.dir, "hookonce.yaml"))
	require.NoError(r.t, err)
	if r.config.Swap(config) != nil {
		r.relay.Reload()
	}
}

type reply struct {
	status int
	header http.Header
	body   string
}

// send takes headers as pairs of name and value, and follows no redirect.
func send(t testing.TB, method, url, body string, headers ...string) reply {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	require.NoError(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	require.NoError(t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return reply{response.StatusCode, response.Header, string(content)}
}

// call is send to the admin server, with the token.
func (r *rig) call(method, path, body string, headers ...string) reply {
	r.t.Helper()
	return send(r.t, method, r.admin+path, body, append([]string{"Authorization", "Bearer " + adminToken}, headers...)...)
}

// read makes a call that must get a 200.
func read[T any](r *rig, method, path, body string) (value T) {
	r.t.Helper()
	got := r.call(method, path, body)
	require.Equal(r.t, http.StatusOK, got.status, got.body)
	require.NoError(r.t, json.Unmarshal([]byte(got.body), &value))
	return value
}

func webhook(id, eventType, note string) string {
	return fmt.Sprintf(`{"id":%q,"type":%q,"note":%q}`, id, eventType, note)
}

// receive posts a webhook that must be accepted, and returns hookonce's ID.
func (r *rig) receive(source, body string) string {
	r.t.Helper()
	got := send(r.t, http.MethodPost, r.hooks+"/hooks/"+source, body, "Content-Type", "application/json")
	require.Equal(r.t, http.StatusOK, got.status, got.body)
	var receipt struct{ ID string }
	require.NoError(r.t, json.Unmarshal([]byte(got.body), &receipt))
	return receipt.ID
}

// refuse posts to vault with a token that is right only after an edit.
func (r *rig) refuse(body string) {
	r.t.Helper()
	got := send(r.t, http.MethodPost, r.hooks+"/hooks/vault", body, "X-Token", "the-later-source-secret")
	require.Equal(r.t, http.StatusUnauthorized, got.status)
}

func (r *rig) await(what string, holds func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		require.True(r.t, time.Now().Before(deadline), "gave up waiting for %s", what)
	}
}

func (r *rig) awaitStatus(id string, status storage.Status) (event api.EventDetail) {
	r.t.Helper()
	r.await(id+" to be "+string(status), func() bool {
		event = read[api.EventDetail](r, http.MethodGet, "/api/events/"+id, "")
		return event.Status == status
	})
	return event
}

// invoice receives an event for billing, and waits until it has a status.
func (r *rig) invoice(id string, status storage.Status) api.EventDetail {
	r.t.Helper()
	r.failing.Store(status == storage.Dead)
	defer r.failing.Store(false)
	return r.awaitStatus(r.receive("shop", webhook(id, "invoice.paid", "")), status)
}

// bulk posts a bulk request, and waits for its job.
func (r *rig) bulk(path, body string) (job api.Job) {
	r.t.Helper()
	got := r.call(http.MethodPost, path, body)
	require.Less(r.t, got.status, http.StatusMultipleChoices, got.body)
	require.NoError(r.t, json.Unmarshal([]byte(got.body), &job))
	r.await("the job", func() bool {
		// Fields that the later reply lacks keep their values.
		return job.State != control.Running || json.Unmarshal([]byte(r.call(http.MethodGet, "/api/jobs/"+job.ID.String(), "").body), &job) != nil
	})
	return job
}

func (r *rig) list(query string) (providerIDs []string) {
	r.t.Helper()
	for cursor := ""; ; {
		page := read[api.EventList](r, http.MethodGet, "/api/events?"+query+"&cursor="+cursor, "")
		for _, event := range page.Events {
			providerIDs = append(providerIDs, event.ProviderID)
		}
		if cursor = page.Next; cursor == "" {
			return providerIDs
		}
	}
}
