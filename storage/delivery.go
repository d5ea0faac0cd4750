package storage

import (
	"slices"
	"time"
)

// Status is where a delivery, or an event as a whole, stands.
type Status string

// Unrouted is for events only: no target wanted it.
const (
	Unrouted  Status = "unrouted"
	Delivered Status = "delivered"
	Discarded Status = "discarded"
	Pending   Status = "pending"
	Dead      Status = "dead"
)

// Statuses lists every status, from best to worst.
func Statuses() []Status { return []Status{Unrouted, Delivered, Discarded, Pending, Dead} }

func (s Status) severity() int { return slices.Index(Statuses(), s) }

// Finished reports whether nothing more is owed, so that retention may apply.
func (s Status) Finished() bool { return s != Pending && s != Dead }

// Delivery is one event's way to one target.
type Delivery struct {
	Target string `msg:"t"`
	Status Status `msg:"s"`
	// Key is the idempotency key that every attempt carries.
	Key string `msg:"k"`
	// OrderKey is empty for an unordered delivery. It changes only with Round.
	OrderKey string `msg:"o,omitempty"`
	// Round grows with each replay, which sends the delivery to the back of
	// its order key's line.
	Round int `msg:"r,omitempty"`
	// Due is when a pending delivery is next tried.
	Due time.Time `msg:"d,omitempty"`
	// Budget is what this round has used of the retry settings.
	Budget Budget `msg:"b"`
	// Error says why a dead delivery was given up.
	Error string `msg:"e,omitempty"`
	// Tries counts all attempts. Attempts holds the first and the newest.
	Tries    int       `msg:"n,omitempty"`
	Attempts []Attempt `msg:"a,omitempty"`
}

// Budget adds up only the waits that the retry schedule chose, so time spent
// paused, held or stopped is free.
type Budget struct {
	Failures int `msg:"f,omitempty"`
	// Since is the time of the round's first failure.
	Since time.Time     `msg:"t,omitempty"`
	Spent time.Duration `msg:"s,omitempty"`
	// Wait is the wait under way, which the next attempt adds to Spent.
	Wait time.Duration `msg:"w,omitempty"`
}

// Attempt is one request to a target.
type Attempt struct {
	Number   int           `msg:"n"`
	At       time.Time     `msg:"t"`
	Duration time.Duration `msg:"d"`
	// Status is the HTTP status, or zero if no reply came and Error says why.
	Status int    `msg:"s,omitempty"`
	Error  string `msg:"e,omitempty"`
	// Reply is the start of the reply's body, which need not be text.
	Reply string `msg:"r,omitempty"`
}

// KeptAttempts bounds a delivery's history.
const KeptAttempts = 20

// Record numbers an attempt and adds it to the history.
func (d *Delivery) Record(attempt Attempt) {
	d.Tries++
	attempt.Number = d.Tries
	if len(d.Attempts) == KeptAttempts {
		d.Attempts = slices.Delete(d.Attempts, 1, 2)
	}
	d.Attempts = append(d.Attempts, attempt)
}

// Queue starts a new round with a fresh retry budget, keeping the history.
func (d *Delivery) Queue(orderKey string, now time.Time) {
	if d.Status != "" {
		d.Round++
	}
	d.Status, d.OrderKey, d.Due, d.Budget, d.Error = Pending, orderKey, now, Budget{}, ""
}

// Finish takes the delivery out of the queue as Delivered or Discarded.
func (d *Delivery) Finish(status Status) {
	d.Status, d.Due, d.Budget, d.Error = status, time.Time{}, Budget{}, ""
}

// GiveUp makes the delivery dead.
func (d *Delivery) GiveUp(reason string) {
	d.Finish(Dead)
	d.Error = reason
}
