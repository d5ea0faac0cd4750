package monitor

import (
	"maps"
	"time"

	"github.com/hookonce/hookonce/storage"
)

const day = 24 * time.Hour

// scope is a kind of note. Each is cut as coarsely as its readers allow, so
// that a page reads one small note for each row that it shows.
type scope string

const (
	ofHour   scope = "activity.hour"
	ofDay    scope = "activity.day"
	ofSource scope = "activity.source"
	ofTarget scope = "activity.target"
)

// grain is the length of the scope's slots, and how far back they reach.
func (s scope) grain() (step, span time.Duration) {
	switch s {
	case ofHour:
		return time.Minute, time.Hour
	case ofDay:
		return 30 * time.Minute, day
	case ofSource:
		return time.Hour, day
	default:
		return 5 * time.Minute, time.Hour
	}
}

// start is that of the oldest slot that still counts. The newest is partly in
// the future.
func (s scope) start(now time.Time) time.Time {
	step, span := s.grain()
	return now.Truncate(step).Add(step - span)
}

// subject names one note.
type subject struct {
	scope scope
	name  string
}

// everything names the note that adds up all sources and targets.
const everything = "all"

// tally is what happened in one slot.
type tally struct {
	Received  int64 `json:"n,omitempty"`
	Repeated  int64 `json:"p,omitempty"`
	Refused   int64 `json:"r,omitempty"`
	Failed    int64 `json:"f,omitempty"`
	Delivered int64 `json:"d,omitempty"`
	// Took adds up the attempts' durations.
	Took time.Duration `json:"t,omitempty"`
}

func (t tally) plus(u tally) tally {
	return tally{
		t.Received + u.Received, t.Repeated + u.Repeated, t.Refused + u.Refused,
		t.Failed + u.Failed, t.Delivered + u.Delivered, t.Took + u.Took,
	}
}

type failure struct {
	Text  string     `json:"text"`
	At    time.Time  `json:"at"`
	Event storage.ID `json:"event"`
}

// record is the recent activity of one subject.
type record struct {
	// Slots are keyed by their start, in Unix seconds.
	Slots map[int64]tally `json:"slots,omitempty"`

	// Expected is when a source was first seen to have an expect_every.
	Expected time.Time `json:"expected,omitzero"`
	// LastEvent is when the last authentic webhook came, and Run counts the
	// refusals since.
	LastEvent   time.Time `json:"last_event,omitzero"`
	LastRefusal time.Time `json:"last_refusal,omitzero"`
	Run         int64     `json:"run,omitempty"`

	// Failure is a target's last.
	Failure failure `json:"failure,omitzero"`
}

func (r *record) add(slot int64, count tally) {
	if r.Slots == nil {
		r.Slots = map[int64]tally{}
	}
	r.Slots[slot] = r.Slots[slot].plus(count)
}

// merge adds what another record holds, whose slots may be finer, and drops
// the slots that no longer count.
func (r *record) merge(other *record, within scope, now time.Time) {
	step, _ := within.grain()
	for slot, count := range other.Slots {
		r.add(time.Unix(slot, 0).Truncate(step).Unix(), count)
	}
	oldest := within.start(now).Unix()
	maps.DeleteFunc(r.Slots, func(slot int64, _ tally) bool { return slot < oldest })

	if r.Expected.IsZero() {
		r.Expected = other.Expected
	}
	r.Run = r.runAfter(other.LastEvent) + other.runAfter(r.LastEvent)
	r.LastEvent = latest(r.LastEvent, other.LastEvent)
	r.LastRefusal = latest(r.LastRefusal, other.LastRefusal)
	if other.Failure.At.After(r.Failure.At) {
		r.Failure = other.Failure
	}
}

// runAfter is the run of refusals, unless an event at the given time ended it.
func (r *record) runAfter(event time.Time) int64 {
	if event.After(r.LastRefusal) {
		return 0
	}
	return r.Run
}

// sum adds up the slots from a time on.
func (r record) sum(since time.Time) (total tally) {
	for slot, count := range r.Slots {
		if slot >= since.Unix() {
			total = total.plus(count)
		}
	}
	return total
}

type records map[subject]*record

func (rs records) of(about subject) *record {
	r := rs[about]
	if r == nil {
		r = &record{}
		rs[about] = r
	}
	return r
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
