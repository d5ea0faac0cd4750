package storage

import "iter"

// Facet is a class of deliveries that no filter can tell apart except by
// time. Engines index and count by facet, so a rare filter is as quick as a
// common one. An unrouted event has one facet, with no target.
type Facet struct {
	Source string `msg:"s"`
	Type   string `msg:"t"`
	Target string `msg:"g"`
	Status Status `msg:"u"`
	// Lead marks the one facet of each event that gives the event its status.
	Lead bool `msg:"l"`
}

// Standing is all that an engine indexes and queues of one delivery. The zero
// Standing stands for none.
type Standing struct {
	Facet
	OrderKey string
	Round    int
	// Due is in Unix nanoseconds, and zero unless the delivery is pending.
	Due int64
}

// Standings has an entry for each delivery, or one for an unrouted event. It
// is empty for a nil event.
func (e *Event) Standings() []Standing {
	if e == nil {
		return nil
	}
	if len(e.Deliveries) == 0 {
		return []Standing{{Facet: Facet{Source: e.Source, Type: e.Type, Status: Unrouted, Lead: true}}}
	}
	standings := make([]Standing, len(e.Deliveries))
	for i := range e.Deliveries {
		standings[i] = e.standing(&e.Deliveries[i])
	}
	standings[e.lead()].Lead = true
	return standings
}

// Queued returns the standing of the event's delivery to a target if that is
// pending. Lead is left unset.
func (e *Event) Queued(target string) (Standing, bool) {
	if e != nil {
		if d := e.Delivery(target); d != nil && d.Status == Pending {
			return e.standing(d), true
		}
	}
	return Standing{}, false
}

func (e *Event) standing(d *Delivery) Standing {
	standing := Standing{
		Facet:    Facet{Source: e.Source, Type: e.Type, Target: d.Target, Status: d.Status},
		OrderKey: d.OrderKey,
		Round:    d.Round,
	}
	if d.Status == Pending {
		standing.Due = d.Due.UnixNano()
	}
	return standing
}

// KeepsPlace reports whether a delivery that moves to the next standing stays
// where it is in its order key's line. If not, it leaves the line if it was
// pending, and joins the back if it is now.
func (s Standing) KeepsPlace(next Standing) bool {
	return s.Status == Pending && next.Status == Pending && s.Round == next.Round
}

// Moves pairs an event's standings before and after a change, and yields the
// pairs that differ. The two sides name different targets only when an
// unrouted event gains its first delivery.
func Moves(before, after []Standing) iter.Seq2[Standing, Standing] {
	return func(yield func(from, to Standing) bool) {
		for i := range max(len(before), len(after)) {
			var from, to Standing
			if i < len(before) {
				from = before[i]
			}
			if i < len(after) {
				to = after[i]
			}
			if from != to && !yield(from, to) {
				return
			}
		}
	}
}
