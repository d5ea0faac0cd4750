package main

import (
	"sync"
	"time"
)

// ledger accounts for every event by its number: what was sent, what was acknowledged and what
// reached each target. Times count from start.
type ledger struct {
	start time.Time
	exact bool // whether a body must arrive as it was first sent

	mu      sync.Mutex
	events  []sentEvent
	books   []*book
	answers []time.Duration // the latency of every request
	lastAck time.Duration
	totals  totals
	faults  faults
}

type sentEvent struct {
	at     time.Duration
	size   int
	sum    uint32
	answer uint32 // checksum of the first acknowledgement
	acked  bool
}

// book is the part of the ledger for one target of the fan-out.
type book struct {
	arrivals    []arrival // by event number
	newest      []int     // by order key, the highest event taken; empty unless order is checked
	latencies   []time.Duration
	first, last time.Duration
	owed        int // events acknowledged and not yet taken
}

type arrival struct {
	key                  uint32
	seen, taken, twoKeys bool
}

// totals are the counts of a run so far.
type totals struct {
	Requests     int   `json:"requests"`
	Acknowledged int   `json:"acknowledged"` // distinct events
	BodyBytes    int64 `json:"body_bytes"`   // of those events
	Refused      int   `json:"refused"`      // tries answered 5xx or 429
	Broken       int   `json:"broken"`       // tries that got no answer
	Deliveries   int   `json:"deliveries"`
	Redelivered  int   `json:"redelivered"` // taken again, which at-least-once allows
}

func newLedger(o *options, exact bool) *ledger {
	l := &ledger{start: time.Now(), exact: exact}
	for range o.fanOut {
		b := &book{}
		if o.ordered {
			b.newest = make([]int, o.orderKeys())
		}
		l.books = append(l.books, b)
	}
	return l
}

// sending enters a new event before its first byte leaves: a delivery can overtake the answer.
func (l *ledger) sending(event int, at time.Time, size int, sum uint32) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for event >= len(l.events) {
		l.events = append(l.events, sentEvent{})
		for _, b := range l.books {
			b.arrivals = append(b.arrivals, arrival{})
		}
	}
	l.events[event] = sentEvent{at: at.Sub(l.start), size: size, sum: sum}
}

// answered enters the final reply to a request that began at the given time.
func (l *ledger) answered(r request, began time.Time, reply message) {
	now := time.Now()
	l.mu.Lock()
	defer l.mu.Unlock()
	l.totals.Requests++
	l.answers = append(l.answers, now.Sub(began))
	l.lastAck = now.Sub(l.start)
	if r.forged {
		if reply.status < 300 {
			l.faults.Forged++
		}
		return
	}

	e := &l.events[r.event]
	if e.acked {
		if e.answer != reply.sum {
			l.faults.AnswerChanged++
		}
		return
	}
	e.acked, e.answer = true, reply.sum
	l.totals.Acknowledged++
	l.totals.BodyBytes += int64(e.size)
	for _, b := range l.books {
		if !b.arrivals[r.event].taken {
			b.owed++
		}
	}
}

// retrying counts a try that the sender has to make again.
func (l *ledger) retrying(refused bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if refused {
		l.totals.Refused++
	} else {
		l.totals.Broken++
	}
}

// attempted enters one attempt at the target of b. Those that the target fails count for keys too.
func (l *ledger) attempted(b *book, attempt message, taken bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if attempt.event < 0 || attempt.event >= len(l.events) || (l.exact && l.events[attempt.event].sum != attempt.sum) {
		l.faults.Altered++
		return
	}
	a := &b.arrivals[attempt.event]
	if !a.seen {
		a.seen, a.key = true, attempt.key
	}
	if a.key != attempt.key && !a.twoKeys {
		a.twoKeys = true
		l.faults.TwoKeys++
	}
	switch {
	case taken && a.taken:
		l.totals.Redelivered++
	case taken:
		a.taken = true
		l.delivered(b, attempt.event)
	}
}

func (l *ledger) delivered(b *book, event int) {
	l.totals.Deliveries++
	b.last = time.Since(l.start)
	if len(b.latencies) == 0 {
		b.first = b.last
	}
	b.latencies = append(b.latencies, b.last-l.events[event].at)
	if l.events[event].acked {
		b.owed--
	}
	if len(b.newest) > 0 {
		newest := &b.newest[event%len(b.newest)]
		if event < *newest {
			l.faults.OutOfOrder++
		}
		*newest = max(*newest, event)
	}
}

func (l *ledger) counts() totals {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.totals
}

// owed counts the deliveries of acknowledged events that the given targets still wait for.
func (l *ledger) owed(books []*book) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	owed := 0
	for _, b := range books {
		owed += b.owed
	}
	return owed
}
