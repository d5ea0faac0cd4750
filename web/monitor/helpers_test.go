package monitor_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/receiver"
	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/badger"
	"github.com/hookonce/hookonce/web/monitor"
)

const (
	settings = `
public_url: https://hooks.example.com
alerts: {url: "http://bot:hunter2@chat.test/services/T0PSECRET?key=QUERYKEY"}
sources:
  shop: {provider: stripe, secret: whsec_one}
  code: {provider: github, secret: two}
targets:
  billing: {url: "http://billing.test/in", sources: [shop, code]}
`
	// moment is how soon a change must be noticed.
	moment = 4 * time.Second
	day    = 24 * time.Hour
)

// world is a store, the nodes on it and a chat that gets their alerts, on a
// controlled clock.
type world struct {
	tb     testing.TB
	dir    string
	store  *faultyStore
	config atomic.Pointer[configs.Config]
	chat   chat
	log    transcript
	nodes  []*node
	*node
}

type node struct {
	*monitor.Monitor
	meter   *monitor.Meter
	control *control.Control
	options monitor.Options
	stop    func()
}

func inWorld(t *testing.T, yaml string, test func(*testing.T, *world)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(t, newWorld(t, yaml)) })
}

func newWorld(tb testing.TB, yaml string) *world {
	w := &world{tb: tb, dir: tb.TempDir()}
	w.configure(yaml)
	w.start(0)
	tb.Cleanup(w.shutDown)
	return w
}

func (w *world) configure(yaml string) {
	config, err := configs.Parse([]byte(yaml), filepath.Join(w.dir, "hookonce.yaml"))
	require.NoError(w.tb, err)
	w.config.Store(config)
}

func (w *world) start(minFree int64) {
	store, err := badger.Open(badger.Options{Dir: w.config.Load().Storage.Path, MinFree: minFree})
	require.NoError(w.tb, err)
	w.store = &faultyStore{Store: store}
	w.node = w.addNode()
}

func (w *world) addNode() *node {
	log, meter, config := slog.New(slog.NewTextHandler(&w.log, nil)), monitor.NewMeter(), w.config.Load
	n := &node{meter: meter}
	n.control = control.New(w.store, relay.New(relay.Options{Store: w.store, Config: config, Log: log, Observer: meter}), config, log)
	n.options = monitor.Options{
		Meter: meter, Store: w.store, Control: n.control, Config: config, Log: log,
		Receiver: receiver.New(receiver.Options{Store: w.store, Config: config, Log: log, Observer: meter}),
	}
	m := monitor.New(n.options)
	m.SendAlertsBy(&w.chat)
	n.run(m)
	w.nodes = append(w.nodes, n)
	return n
}

func (n *node) run(m *monitor.Monitor) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { m.Run(ctx) })
	n.Monitor, n.stop = m, func() { cancel(); running.Wait() }
}

func (w *world) shutDown() {
	for _, n := range w.nodes {
		n.stop()
	}
	w.nodes = nil
	require.NoError(w.tb, w.store.Close())
}

// restartAfter is also the quick way through a long time, as Badger's tickers
// do not run meanwhile.
func (w *world) restartAfter(downtime time.Duration) {
	w.shutDown()
	time.Sleep(downtime)
	w.start(0)
}

// accept stores an event with a delivery to billing.
func (w *world) accept(source string, status storage.Status) *storage.Event {
	event := &storage.Event{ID: storage.NewID(time.Now()), Source: source, ReceivedAt: time.Now()}
	event.Deliveries = []storage.Delivery{{Target: "billing", Key: "key", Status: status, Due: time.Now()}}
	_, err := w.store.Accept(w.tb.Context(), &storage.Arrival{Event: event, Payload: (&storage.Payload{Body: []byte("{}")}).Seal()})
	require.NoError(w.tb, err)
	w.meter.Received(source, false, time.Millisecond)
	return event
}

func (w *world) discard(event *storage.Event) {
	_, err := w.control.Discard(w.tb.Context(), event, "", "test")
	require.NoError(w.tb, err)
}

func (w *world) setDown(down bool) {
	var gate relay.Gate
	if down {
		gate.DownSince = time.Now()
	}
	require.NoError(w.tb, relay.Gates(w.store).Put(w.tb.Context(), "billing", gate, nil))
}

func (n *node) refuse(source string, cause provider.Cause, times int) {
	for range times {
		n.meter.Refused(source, cause)
	}
}

// concerns lists them as cause/subject.
func (w *world) concerns() (names []string) {
	concerns, err := w.Concerns(w.tb.Context())
	require.NoError(w.tb, err)
	for _, concern := range concerns {
		names = append(names, fmt.Sprintf("%s/%s", concern.Cause, concern.Subject))
	}
	return names
}

// expectAfter lets time pass, and checks what the chat got since the last call.
func (w *world) expectAfter(wait time.Duration, want ...string) []message {
	w.tb.Helper()
	time.Sleep(wait)
	synctest.Wait()
	w.chat.mu.Lock()
	defer w.chat.mu.Unlock()
	messages := w.chat.messages
	w.chat.messages = nil
	var got []string
	for _, m := range messages {
		got = append(got, fmt.Sprintf("%s %s/%s", m.Status, m.Cause, m.Subject))
	}
	require.Equal(w.tb, want, got)
	return messages
}

func (w *world) scrape() string {
	reply := httptest.NewRecorder()
	w.Metrics().ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	require.Equal(w.tb, http.StatusOK, reply.Code, reply.Body.String())
	return reply.Body.String()
}

type message struct{ Text, Cause, Subject, Status string }

// chat is the far end of alerts.url.
type chat struct {
	mu       sync.Mutex
	messages []message
	// failWith is a status, or noAnswer.
	failWith atomic.Int64
}

const noAnswer = -1

func (c *chat) RoundTrip(request *http.Request) (*http.Response, error) {
	defer request.Body.Close()
	status := int(c.failWith.Load())
	switch status {
	case noAnswer:
		<-request.Context().Done()
		return nil, request.Context().Err()
	case 0:
		var m message
		if err := json.NewDecoder(request.Body).Decode(&m); err != nil {
			return nil, err
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.messages, status = append(c.messages, m), http.StatusOK
	}
	header := http.Header{"Location": {"http://chat.test/elsewhere"}}
	return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(strings.NewReader("ok"))}, nil
}

// faultyStore can refuse to write notes, or be away altogether.
type faultyStore struct {
	storage.Store
	readOnly, away atomic.Bool
	writes         atomic.Int64
}

func (s *faultyStore) Ready(ctx context.Context) error {
	if s.away.Load() {
		return storage.ErrUnavailable
	}
	if s.readOnly.Load() {
		return storage.ErrDiskLow
	}
	return s.Store.Ready(ctx)
}

func (s *faultyStore) Notes(ctx context.Context, kind string) ([]storage.Note, error) {
	if s.away.Load() {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return s.Store.Notes(ctx, kind)
}

func (s *faultyStore) UpdateNotes(ctx context.Context, changes ...storage.NoteChange) error {
	if s.away.Load() || s.readOnly.Load() {
		return errors.New("cannot write")
	}
	s.writes.Add(int64(len(changes)))
	return s.Store.UpdateNotes(ctx, changes...)
}

type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(line []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(line)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}
