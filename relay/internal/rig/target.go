package rig

import (
	"context"
	"io"
	"net"
	"net/http"
	"slices"
	"sync"
	"syscall"
	"time"
)

// idHeader carries a webhook's ID to the target, whatever its body.
const idHeader = "X-Test-Id"

// Break is the answer that drops the connection.
const Break = 0

// Hit is a request that a target got.
type Hit struct {
	// ID is the webhook's.
	ID          string
	At          time.Time
	Method, URI string
	Header      http.Header
	Body        string
	// Status is what the target answered, once it has.
	Status int
}

// Key is the hit's idempotency key.
func (h Hit) Key() string { return h.Header.Get("Idempotency-Key") }

// Call is a hit that is being answered.
type Call struct {
	Hit
	ReplyHeader http.Header
	ReplyBody   string
	ctx         context.Context
}

// Take spends time on the call, unless the relay hangs up first.
func (c *Call) Take(duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-c.ctx.Done():
	}
}

// Target is an HTTP server on the in-memory network. It answers 200 until told otherwise.
type Target struct {
	server      *http.Server
	connections chan net.Conn
	closed      chan struct{}

	mu             sync.Mutex
	answer         func(*Call) int
	refusing       bool
	hits           []Hit
	dials          int
	busy, mostBusy int
}

// Target returns the server with a host name.
func (r *Rig) Target(host string) *Target {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.targets[host] == nil {
		t := &Target{connections: make(chan net.Conn), closed: make(chan struct{})}
		t.server = &http.Server{Handler: http.HandlerFunc(t.serve)}
		t.Status(http.StatusOK)
		go func() { _ = t.server.Serve(pipes{t}) }() // it ends only by close
		r.targets[host] = t
	}
	return r.targets[host]
}

func (r *Rig) dial(_ context.Context, network, address string) (net.Conn, error) {
	host, _, _ := net.SplitHostPort(address)
	t := r.Target(host)
	t.mu.Lock()
	refusing := t.refusing
	t.dials++
	t.mu.Unlock()
	if !refusing {
		near, far := net.Pipe()
		select {
		case t.connections <- far:
			return near, nil
		case <-t.closed:
		}
	}
	return nil, &net.OpError{Op: "dial", Net: network, Err: syscall.ECONNREFUSED}
}

// Answer sets what gives each call its status.
func (t *Target) Answer(answer func(*Call) int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.answer = answer
}

// Status answers every call at once with one status.
func (t *Target) Status(status int) { t.Answer(func(*Call) int { return status }) }

// Slow answers every call with one status, after a while.
func (t *Target) Slow(duration time.Duration, status int) {
	t.Answer(func(c *Call) int { c.Take(duration); return status })
}

// Refuse makes new connections fail, or work again.
func (t *Target) Refuse(refusing bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.refusing = refusing
}

// Hits returns the requests so far, in order: all, or those for the webhooks named.
func (t *Target) Hits(ids ...string) []Hit {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(t.hits), func(h Hit) bool { return len(ids) > 0 && !slices.Contains(ids, h.ID) })
}

// IDs returns the webhook of each hit.
func (t *Target) IDs() (ids []string) {
	for _, hit := range t.Hits() {
		ids = append(ids, hit.ID)
	}
	return ids
}

// Dials counts the connections asked for.
func (t *Target) Dials() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.dials
}

// MostAtOnce is the most calls in hand together since it was last asked.
func (t *Target) MostAtOnce() (most int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	most, t.mostBusy = t.mostBusy, t.busy
	return most
}

func (t *Target) serve(w http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(request.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	hit := Hit{ID: request.Header.Get(idHeader), At: time.Now(), Method: request.Method, URI: request.RequestURI, Header: request.Header, Body: string(body)}
	t.mu.Lock()
	position, answer := len(t.hits), t.answer
	t.hits = append(t.hits, hit)
	t.busy++
	t.mostBusy = max(t.mostBusy, t.busy)
	t.mu.Unlock()

	call := &Call{Hit: hit, ReplyHeader: w.Header(), ctx: request.Context()}
	status := answer(call)

	t.mu.Lock()
	t.hits[position].Status = status
	t.busy--
	t.mu.Unlock()
	if status == Break {
		panic(http.ErrAbortHandler)
	}
	w.WriteHeader(status)
	_, _ = io.WriteString(w, call.ReplyBody) // the relay may have hung up
}

func (t *Target) close() {
	close(t.closed)
	t.server.Close()
}

// pipes is a target's listener.
type pipes struct{ *Target }

func (p pipes) Accept() (net.Conn, error) {
	select {
	case connection := <-p.connections:
		return connection, nil
	case <-p.closed:
		return nil, net.ErrClosed
	}
}

func (pipes) Close() error   { return nil }
func (pipes) Addr() net.Addr { return &net.TCPAddr{} }
