package storage

import "time"

// Event is one webhook, however many copies of it arrived. Its payload is
// stored apart, under the event's ID.
type Event struct {
	ID     ID     `msg:"i"`
	Source string `msg:"s"`
	// ProviderID is empty if the provider sent none.
	ProviderID string `msg:"p,omitempty"`
	// Identity is zero if nothing can mark a later request as a repeat.
	Identity   Identity  `msg:"h"`
	Type       string    `msg:"t,omitempty"`
	ReceivedAt time.Time `msg:"r"`
	// Size is the length of the body as it came.
	Size int `msg:"z"`
	// Duplicates counts repeats, and Differing those with another body.
	Duplicates int `msg:"n,omitempty"`
	Differing  int `msg:"f,omitempty"`
	// Copies are the newest differing repeats, oldest first.
	Copies     []Copy     `msg:"c,omitempty"`
	Deliveries []Delivery `msg:"d,omitempty"`
	// Actions are the newest things that operators did, oldest first.
	Actions []Action `msg:"a,omitempty"`
}

// Copy is a repeat whose body differed. Its payload is stored under its ID.
type Copy struct {
	ID   ID  `msg:"i"`
	Size int `msg:"z"`
}

// Action is something that an operator did to an event.
type Action struct {
	At time.Time `msg:"t"`
	// What is "replay", "replay with a new key" or "discard".
	What    string   `msg:"w"`
	Targets []string `msg:"g"`
	// By says where the request came from.
	By string `msg:"b"`
	// Job names the bulk job that did it, which must not do it twice.
	Job string `msg:"j,omitempty"`
}

const (
	keptCopies  = 3
	keptActions = 50
)

// Status is the worst among the event's deliveries.
func (e *Event) Status() Status {
	if len(e.Deliveries) == 0 {
		return Unrouted
	}
	return e.Deliveries[e.lead()].Status
}

// lead is the position of the delivery that gives the event its status.
func (e *Event) lead() int {
	worst := 0
	for i := range e.Deliveries {
		if e.Deliveries[i].Status.severity() > e.Deliveries[worst].Status.severity() {
			worst = i
		}
	}
	return worst
}

// Delivery returns the event's delivery to a target, or nil.
func (e *Event) Delivery(target string) *Delivery {
	for i := range e.Deliveries {
		if e.Deliveries[i].Target == target {
			return &e.Deliveries[i]
		}
	}
	return nil
}

// PayloadIDs names every payload that the event keeps alive.
func (e *Event) PayloadIDs() []ID {
	ids := []ID{e.ID}
	for _, kept := range e.Copies {
		ids = append(ids, kept.ID)
	}
	return ids
}

// Log adds an operator's action to the event's history.
func (e *Event) Log(action Action) {
	e.Actions = append(e.Actions, action)
	e.Actions = e.Actions[max(0, len(e.Actions)-keptActions):]
}
