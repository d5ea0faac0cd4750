package main

import (
	"fmt"
	"slices"
	"time"
)

// result is what one server did in one run.
type result struct {
	totals
	Answered  flow      `json:"answered"`  // requests, from sending to the final answer
	Delivered flow      `json:"delivered"` // events, from sending to the target
	Resources resources `json:"resources"`
	Faults    faults    `json:"faults"`
}

// flow is the rate and latency of one stage.
type flow struct {
	PerSecond float64 `json:"per_second"`
	P50       float64 `json:"p50_ms"`
	P99       float64 `json:"p99_ms"`
}

// faults count broken guarantees.
type faults struct {
	Lost          int `json:"lost"`           // acknowledged, and some target never took it
	TwoKeys       int `json:"two_keys"`       // seen by one target under two idempotency keys
	Altered       int `json:"altered"`        // arrived with a body that was not sent
	OutOfOrder    int `json:"out_of_order"`   // taken after a later event of its customer
	Forged        int `json:"forged"`         // acknowledged despite a wrong signature
	AnswerChanged int `json:"answer_changed"` // a repeat answered otherwise than the first copy
}

func (f faults) err() error {
	if f == (faults{}) {
		return nil
	}
	return fmt.Errorf("guarantees were broken: %+v", f)
}

// result closes the accounts: whatever is still owed is lost.
func (l *ledger) result() result {
	delivered := l.flowTo(l.books)
	l.mu.Lock()
	defer l.mu.Unlock()
	r := result{totals: l.totals, Answered: newFlow(l.answers, l.lastAck), Delivered: delivered, Faults: l.faults}
	for event, e := range l.events {
		if e.acked && slices.ContainsFunc(l.books, func(b *book) bool { return !b.arrivals[event].taken }) {
			r.Faults.Lost++
		}
	}
	return r
}

// flowTo measures the way to the given targets. An event counts once, however many get it.
func (l *ledger) flowTo(books []*book) flow {
	l.mu.Lock()
	defer l.mu.Unlock()
	var latencies []time.Duration
	var last time.Duration
	for _, b := range books {
		latencies = append(latencies, b.latencies...)
		last = max(last, b.last)
	}
	f := newFlow(latencies, last)
	f.PerSecond /= float64(len(books))
	return f
}

// drainRate is the events a second that a target took, from its first to its last.
func (l *ledger) drainRate(b *book) float64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return ratio(float64(len(b.latencies)), (b.last - b.first).Seconds())
}

// newFlow sorts latencies in place.
func newFlow(latencies []time.Duration, elapsed time.Duration) flow {
	count := len(latencies)
	if count == 0 {
		return flow{}
	}
	slices.Sort(latencies)
	return flow{
		PerSecond: float64(count) / elapsed.Seconds(),
		P50:       milliseconds(latencies[count/2]),
		P99:       milliseconds(latencies[count*99/100]),
	}
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// ratio is a over b, or zero for a run that gave nothing to divide by.
func ratio(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return a / b
}
