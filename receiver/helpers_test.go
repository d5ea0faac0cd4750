package receiver_test

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/receiver"
	"github.com/hookonce/hookonce/receiver/listen"
	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/badger"
	"github.com/hookonce/hookonce/web/problem"
)

const (
	secret = "correct-horse-battery"
	stripe = "provider: stripe, secret: " + secret
	github = "provider: github, secret: " + secret
	keyed  = "provider: idempotency-key, secret: " + secret
)

// rig is a receiver on a real socket and a real store, with one source, "in".
type rig struct {
	*receiver.Receiver
	t        *testing.T
	dir      string
	store    *hookedStore
	config   atomic.Pointer[configs.Config]
	observer observer
	address  string
	client   *http.Client
	// stop begins the shutdown, and stopped is closed when Serve has returned.
	stop    func()
	stopped chan struct{}
}

// setup holds what a test wants other than the defaults.
type setup struct {
	settings string
	minFree  int64
	limits   listen.Limits
}

func start(t *testing.T, source string) *rig { return setup{}.start(t, source) }

func (s setup) start(t *testing.T, source string) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{t: t, dir: t.TempDir(), stopped: make(chan struct{})}
	r.configure(source, s.settings)
	store, err := badger.Open(badger.Options{Dir: r.config.Load().Storage.Path, MinFree: s.minFree})
	require.NoError(t, err)
	log, err := os.Create(filepath.Join(r.dir, "log"))
	require.NoError(t, err)
	r.store = &hookedStore{Store: store}
	r.Receiver = receiver.New(receiver.Options{
		Store: r.store, Config: r.config.Load, Route: relay.Route, Observer: &r.observer,
		Log: slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	})

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	r.address = listener.Addr().String()
	r.client = &http.Client{
		Transport:     &http.Transport{DisableCompression: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	var ctx context.Context
	ctx, r.stop = context.WithCancel(context.Background())
	go func() {
		defer close(r.stopped)
		assert.NoError(t, r.Serve(ctx, listener, s.limits))
	}()
	t.Cleanup(func() {
		r.client.CloseIdleConnections()
		r.stop()
		<-r.stopped
		assert.NoError(t, store.Close())
		log.Close()
	})
	return r
}

func (r *rig) configure(source, settings string) { r.configureTarget(source, settings, "") }

func (r *rig) configureTarget(source, settings, target string) {
	r.t.Helper()
	yaml := fmt.Sprintf("public_url: https://hooks.example.com\nsources: {in: {%s}}\ntargets: {app: {url: 'http://app.test', %s}}\n%s", source, target, settings)
	config, err := configs.Parse([]byte(yaml), filepath.Join(r.dir, "hookonce.yaml"))
	require.NoError(r.t, err)
	r.config.Store(config)
}

func (r *rig) provider() *provider.Provider { return r.config.Load().Sources["in"].Provider }

// unsigned takes headers as pairs of name and value.
func unsigned(body string, headers ...string) *provider.Request {
	request := &provider.Request{Method: http.MethodPost, URL: "https://hooks.example.com/hooks/in", Header: http.Header{}, Body: []byte(body)}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Add(headers[i], headers[i+1])
	}
	return request
}

func (r *rig) signAt(request *provider.Request, at time.Time) *provider.Request {
	require.NoError(r.t, r.provider().Sign(request, at))
	return request
}

func (r *rig) signed(body string, headers ...string) *provider.Request {
	return r.signAt(unsigned(body, headers...), time.Now())
}

func event(id string) string { return `{"id":"` + id + `","type":"invoice.paid"}` }

type answer struct {
	status int
	header http.Header
	body   string
}

func (a answer) replayed() bool { return a.header.Get("Idempotent-Replayed") == "true" }

func (r *rig) post(request *provider.Request) answer {
	return r.send("/hooks/in", request, bytes.NewReader(request.Body))
}

// send may run off the test's goroutine. A body of unknown length goes in chunks.
func (r *rig) send(path string, request *provider.Request, body io.Reader) answer {
	out, err := http.NewRequest(request.Method, "http://"+r.address+path, body)
	if !assert.NoError(r.t, err) {
		return answer{}
	}
	out.URL.RawQuery, out.Header = request.Query, request.Header.Clone()
	response, err := r.client.Do(out)
	if !assert.NoError(r.t, err) {
		return answer{}
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	assert.NoError(r.t, err)
	return answer{response.StatusCode, response.Header, string(text)}
}

func (r *rig) get(path string) answer {
	return r.send(path, &provider.Request{Method: http.MethodGet, Header: http.Header{}}, nil)
}

func (r *rig) accepts(request *provider.Request) answer {
	r.t.Helper()
	a := r.post(request)
	require.Equal(r.t, http.StatusOK, a.status, a.body)
	return a
}

func requireProblem(t *testing.T, status int, a answer) (p problem.Problem) {
	t.Helper()
	require.Equal(t, status, a.status, a.body)
	require.Equal(t, problem.ContentType, a.header.Get("Content-Type"))
	require.NoError(t, json.Unmarshal([]byte(a.body), &p))
	require.Equal(t, status, p.Status)
	require.Equal(t, status == http.StatusServiceUnavailable, a.header.Get("Retry-After") != "")
	return p
}

// together makes the calls at once, and returns what came of each.
func together[T any](calls int, call func() T) []T {
	results := make([]T, calls)
	var running sync.WaitGroup
	for i := range results {
		running.Go(func() { results[i] = call() })
	}
	running.Wait()
	return results
}

// events lists all in the store, oldest first, which must be so many.
func (r *rig) events(count int) []*storage.Event {
	r.t.Helper()
	events, err := r.store.List(r.t.Context(), storage.Query{OldestFirst: true, Limit: 1000})
	require.NoError(r.t, err)
	require.Equal(r.t, count, len(events), "events stored")
	return events
}

func (r *rig) payload(id storage.ID) *storage.Payload {
	payload, err := storage.LoadPayload(r.t.Context(), r.store, id)
	require.NoError(r.t, err)
	return payload
}

func (r *rig) refusals(count int) []receiver.Refusal {
	r.t.Helper()
	refusals, err := r.Refusals(r.t.Context(), "in")
	require.NoError(r.t, err)
	require.Len(r.t, refusals, count)
	return refusals
}

func (r *rig) log() string {
	text, err := os.ReadFile(filepath.Join(r.dir, "log"))
	require.NoError(r.t, err)
	return string(text)
}

// upload is a request whose body the test sends by hand.
type upload struct {
	*net.TCPConn
	t       *testing.T
	replies *bufio.Reader
}

// begin returns once the receiver has asked for the body.
func (r *rig) begin(header http.Header, size int) upload {
	r.t.Helper()
	conn, err := net.Dial("tcp", r.address)
	require.NoError(r.t, err)
	r.t.Cleanup(func() { conn.Close() })
	fmt.Fprintf(conn, "POST /hooks/in HTTP/1.1\r\nHost: test\r\nExpect: 100-continue\r\nContent-Length: %d\r\n", size)
	require.NoError(r.t, header.Write(conn))
	fmt.Fprint(conn, "\r\n")
	u := upload{conn.(*net.TCPConn), r.t, bufio.NewReader(conn)}
	require.Equal(r.t, http.StatusContinue, u.answer().status)
	return u
}

func (u upload) put(body []byte) upload {
	_, err := u.Write(body)
	require.NoError(u.t, err)
	return u
}

func (u upload) answer() answer {
	u.t.Helper()
	response, err := http.ReadResponse(u.replies, nil)
	require.NoError(u.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(u.t, err)
	return answer{response.StatusCode, response.Header, string(text)}
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	fmt.Fprint(w, text)
	w.Close()
	return packed.String()
}

// hookedStore lets a test hold up or fail the storing of a request.
type hookedStore struct {
	storage.Store
	hook atomic.Pointer[func(context.Context) error]
}

func (s *hookedStore) beforeStoring(hook func(context.Context) error) { s.hook.Store(&hook) }

func (s *hookedStore) runHook(ctx context.Context) error {
	if hook := s.hook.Load(); hook != nil {
		return (*hook)(ctx)
	}
	return nil
}

func (s *hookedStore) Accept(ctx context.Context, arrival *storage.Arrival) (storage.Receipt, error) {
	if err := s.runHook(ctx); err != nil {
		return storage.Receipt{}, err
	}
	return s.Store.Accept(ctx, arrival)
}

func (s *hookedStore) UpdateNotes(ctx context.Context, changes ...storage.NoteChange) error {
	if len(changes) > 0 && changes[0].Attachment != nil {
		if err := s.runHook(ctx); err != nil {
			return err
		}
	}
	return s.Store.UpdateNotes(ctx, changes...)
}

type observer struct {
	mu    sync.Mutex
	heard []string
}

func (o *observer) Received(source string, repeat bool, _ time.Duration) {
	o.hear(fmt.Sprintf("%s repeat=%t", source, repeat))
}

func (o *observer) Refused(source string, cause provider.Cause) { o.hear(source + " " + string(cause)) }

func (o *observer) hear(news string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.heard = append(o.heard, news)
}

func (o *observer) all() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.heard
}
