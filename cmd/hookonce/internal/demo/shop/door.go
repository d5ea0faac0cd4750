package shop

import (
	"net/http"
	"sync/atomic"
)

// door is the way in to a service, and where things go wrong on request.
type door struct {
	serve              func(*http.Request) reply
	attempts, replayed atomic.Int64
	down               atomic.Bool
	toLose             atomic.Int64
}

// SetDown starts or ends an outage, in which a service answers 503.
func (s *Shop) SetDown(service Service, down bool) { s.doors[service].down.Store(down) }

// LoseReplies makes a service commit its next effects and never say so. By
// turns it cuts the connection, and stays silent until the caller gives up.
func (s *Shop) LoseReplies(service Service, count int) { s.doors[service].toLose.Store(int64(count)) }

func (d *door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	d.attempts.Add(1)
	answer := refusal(http.StatusServiceUnavailable, "down for maintenance")
	if !d.down.Load() {
		answer = d.serve(r)
	}
	if answer.replayed {
		d.replayed.Add(1)
		w.Header().Set("Idempotent-Replayed", "true")
	} else if answer.Status == http.StatusOK {
		d.loseReply(r)
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(answer.Status)
	_, _ = w.Write(answer.Body) // a caller that has gone will ask again
}

// loseReply returns only if no reply is to be lost.
func (d *door) loseReply(r *http.Request) {
	left := d.toLose.Add(-1)
	if left < 0 {
		return
	}
	if left%2 == 0 {
		<-r.Context().Done()
	}
	panic(http.ErrAbortHandler)
}
