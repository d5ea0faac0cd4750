package receiver

import (
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

const (
	bodyBytesInFlight = 96 << 20
	// A request waits this long for memory before it takes another's, and gives
	// up after longestWait.
	patience    = 250 * time.Millisecond
	longestWait = 5 * time.Second
	waitStep    = 10 * time.Millisecond
	// slowUpload is in bytes a second. It matters only when memory is short.
	slowUpload = 256 << 10
)

var errNoMemory = errors.New("too many large bodies are in flight")

// budget bounds the memory in bodies over smallBody. Anybody can reserve some
// by announcing a length, so when it runs out, uploads that are slow or much
// larger give way.
type budget struct {
	limit int64

	mu      sync.Mutex
	used    int64
	holders map[*reservation]struct{}
}

// reservation is one request's share of the budget.
type reservation struct {
	budget   *budget
	response http.ResponseWriter
	received atomic.Int64

	// The budget's lock guards the rest.
	size     int64
	since    time.Time
	complete bool
	// waiting is set while it holds some and asks for more.
	waiting bool
	cutOff  bool
}

func (b *budget) open(response http.ResponseWriter) *reservation {
	return &reservation{budget: b, response: response}
}

func (r *reservation) reserve(size int64) error {
	if size <= smallBody {
		return nil
	}
	for start := time.Now(); ; time.Sleep(waitStep) {
		waited := time.Since(start)
		if granted, err := r.try(size, waited >= patience); granted || err != nil {
			return err
		}
		if waited >= longestWait {
			return errNoMemory
		}
	}
}

func (r *reservation) try(size int64, insist bool) (bool, error) {
	b := r.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if r.cutOff {
		return false, errNoMemory
	}
	size = min(size, b.limit-r.size) // a lone request always fits
	if insist {
		b.makeRoom(size, r)
	}
	if r.waiting = b.used+size > b.limit; r.waiting {
		return false, nil
	}
	if b.holders == nil {
		b.holders = map[*reservation]struct{}{}
	}
	if r.size == 0 {
		b.holders[r], r.since = struct{}{}, time.Now()
	}
	b.used, r.size = b.used+size, r.size+size
	return true, nil
}

// makeRoom cuts off uploads until size bytes are free, or none deserves it.
// One that keeps up its speed goes only after all the slow ones.
func (b *budget) makeRoom(size int64, asking *reservation) {
	larger := func(other *reservation) bool { return other.size >= 2*size }
	for _, deserves := range []func(*reservation) bool{(*reservation).slow, larger} {
		for other := range b.holders {
			if b.used+size <= b.limit {
				return
			}
			if other != asking && (!other.complete || other.waiting) && deserves(other) {
				other.cutOff = true
				_ = http.NewResponseController(other.response).SetReadDeadline(time.Now()) // it fails only if the sender has gone
				b.used -= other.size
				delete(b.holders, other)
			}
		}
	}
}

func (r *reservation) slow() bool {
	age := time.Since(r.since)
	return age >= patience && float64(r.received.Load()) < slowUpload*age.Seconds()
}

// arrived says that the sender has done its part, and must not be cut off
// unless it has to wait for more.
func (r *reservation) arrived() {
	if r.size == 0 { // only this request's goroutine writes size
		r.complete = true
		return
	}
	r.budget.mu.Lock()
	defer r.budget.mu.Unlock()
	r.complete = true
}

// shrink gives back all that is reserved beyond size.
func (r *reservation) shrink(size int64) {
	if r.size <= size {
		return
	}
	b := r.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, held := b.holders[r]; held {
		b.used -= r.size - size
	}
	if r.size = size; size == 0 {
		delete(b.holders, r)
	}
}
