package relay

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/storage"
)

const (
	// storeRetry is the wait after the store has failed.
	storeRetry = 500 * time.Millisecond
	// recheck is how often a held lane looks for what sends it no signal, such
	// as a resume on another node.
	recheck = time.Second
)

// plan is a lane's share of one version of the settings.
type plan struct {
	config  *configs.Config
	target  *configs.Target
	sources []string
	sender  *Sender
	slots   int
}

// lane delivers to one target. Its loop decides what may start, workers
// make the attempts, and a recorder writes the results, so that a slot is free
// again as soon as the target has answered.
type lane struct {
	name     string
	store    storage.Store
	gates    storage.Table[Gate]
	log      *slog.Logger
	observer Observer

	// working ends when no more may start, and attempts when all must stop.
	working, attempts context.Context
	stop              context.CancelFunc

	latest  atomic.Pointer[plan]
	nudges  chan struct{}
	results chan *result
	// idleWorkers hands an attempt to a worker that is waiting for one.
	idleWorkers chan *result
	workers     sync.WaitGroup
	recorder    *recorder
	// An attempt that needs both takes memory first.
	memory, inflated *semaphore.Weighted

	// The rest is the loop's.
	plan      *plan
	gate      Gate
	gateKnown bool
	breaker   breaker
	limiter   *rate.Limiter
	inFlight  int
	// idle means that the store has nothing for us before a wakeup, or before
	// idleUntil if that is set.
	idle      bool
	idleUntil time.Time
	// restUntil keeps a failing store from being asked again at every signal.
	restUntil time.Time
}

func newLane(ctx, attempts context.Context, relay *Relay, name string) *lane {
	l := &lane{
		name:        name,
		store:       relay.options.Store,
		gates:       relay.gates,
		log:         relay.options.Log.With("target", name),
		observer:    relay.options.Observer,
		attempts:    attempts,
		nudges:      make(chan struct{}, 1),
		results:     make(chan *result, 64),
		idleWorkers: make(chan *result),
		memory:      semaphore.NewWeighted(largeBodies),
		inflated:    semaphore.NewWeighted(inflatedBodies),
	}
	l.working, l.stop = context.WithCancel(ctx)
	l.recorder = newRecorder(l)
	return l
}

// follow hands the lane new settings.
func (l *lane) follow(p *plan) {
	l.latest.Store(p)
	signal(l.nudges)
}

func (l *lane) run() {
	var recording sync.WaitGroup
	recording.Go(l.recorder.run)
	wakeups := l.store.Wakeups(l.name)
	timer := time.NewTimer(0)
	defer timer.Stop()

	for l.adoptPlan(); l.working.Err() == nil; l.adoptPlan() {
		var alarm <-chan time.Time
		if next := l.dispatch(time.Now()); !next.IsZero() {
			timer.Reset(time.Until(next))
			alarm = timer.C
		}
		select {
		case r := <-l.results:
			l.finish(r)
			for range len(l.results) {
				l.finish(<-l.results)
			}
		case <-wakeups:
			l.idle = false
		case <-l.nudges:
			l.idle = false
		case <-alarm:
		case <-l.working.Done():
		}
	}

	for l.inFlight > 0 {
		l.finish(<-l.results)
	}
	close(l.idleWorkers)
	l.workers.Wait()
	l.recorder.close()
	recording.Wait()
	l.plan.sender.Close()
}

func (l *lane) adoptPlan() {
	next := l.latest.Load()
	if next == l.plan {
		return
	}
	if l.plan != nil {
		l.plan.sender.Close()
	}
	if l.plan == nil || next.target.Rate != l.plan.target.Rate {
		l.limiter = newLimiter(next.target.Rate)
	}
	l.plan, l.idle = next, false
}

// finish frees an attempt's slot and draws the lessons for the target.
func (l *lane) finish(r *result) {
	l.inFlight--
	if r.plan != l.plan {
		r.plan.sender.Close()
	}

	now, before := time.Now(), l.breaker
	r.overtaken = r.down && r.attempt.At.Before(before.endedAt)
	turn := l.breaker.observe(r, now)
	if turn == closed {
		r.endsOutage = before.failingSince
	}
	l.recorder.record(r)

	if until := now.Add(r.leaveAlone); r.leaveAlone > 0 && until.After(l.gate.RetryAfter) {
		l.editGate(func(gate *Gate) { gate.RetryAfter = latest(gate.RetryAfter, until) })
	}
	switch {
	case turn == opened:
		l.log.Warn("the target is down: holding its queue and probing")
		l.editGate(func(gate *Gate) { gate.DownSince = before.failingSince })
	case turn == closed && before.open:
		l.log.Info("the target is back: releasing its queue")
		l.editGate(func(gate *Gate) { gate.DownSince = time.Time{} })
	}
	if l.breaker.tripped() { // probes reach what is not due yet
		l.idle = false
	}
}

// sleep reports whether the whole time passed before ctx ended.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}
