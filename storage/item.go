package storage

// Item is one piece of an export, with exactly one field set. An export has
// all its events first. The other kinds follow in any order.
type Item struct {
	Event   *Event       `msg:"e,omitempty"`
	Payload *KeptPayload `msg:"p,omitempty"`
	Seen    *Seen        `msg:"s,omitempty"`
	Place   *Place       `msg:"l,omitempty"`
	Note    *Note        `msg:"n,omitempty"`
}

// KeptPayload is a payload with its ID. A damaged one is exported as it is.
type KeptPayload struct {
	ID     ID     `msg:"i"`
	Sealed Sealed `msg:"s"`
}

// Place puts a pending delivery at the back of its order key's line. An export
// has one for each such delivery, each line from front to back.
type Place struct {
	Event  ID     `msg:"i"`
	Target string `msg:"t"`
}
