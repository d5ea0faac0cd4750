package backup

import "github.com/hookonce/hookonce/storage"

// namedDamaged bounds Summary.Damaged.
const namedDamaged = 100

// Summary says what a backup holds. Its exact JSON is part of the format.
type Summary struct {
	Events        int64 `json:"events"`
	Payloads      int64 `json:"payloads"`
	DedupeRecords int64 `json:"dedupe_records"`
	Notes         int64 `json:"notes"`
	// Damaged names the first hundred payloads that failed their checksum in
	// the store, and DamagedCount counts them all. They are kept as they were.
	Damaged      []storage.ID `json:"damaged,omitempty"`
	DamagedCount int64        `json:"damaged_count"`
}

func (s *Summary) add(item storage.Item) {
	switch {
	case item.Event != nil:
		s.Events++
	case item.Seen != nil:
		s.DedupeRecords++
	case item.Note != nil:
		s.Notes++
	case item.Payload != nil:
		s.Payloads++
		if item.Payload.Sealed.Check() != nil {
			if s.DamagedCount++; s.DamagedCount <= namedDamaged {
				s.Damaged = append(s.Damaged, item.Payload.ID)
			}
		}
	}
}
