package storage

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"time"

	"github.com/oklog/ulid/v2"
)

// ID is hookonce's own name for an event: a ULID, so IDs sort by time.
type ID [16]byte

// NewID returns a fresh ID. Sixteen of a ULID's random bits hold the fraction
// of the millisecond, so that a burst keeps its order too.
func NewID(at time.Time) ID {
	id := FirstID(at)
	rand.Read(id[8:])
	return id
}

// FirstID sorts before every ID made at or after the given time, and after
// all that were made over 16 ns earlier.
func FirstID(at time.Time) ID {
	const lastMillisecond = 1<<48 - 1
	var id ID
	if ms := at.UnixMilli(); ms >= 0 {
		fraction := uint64(at.Nanosecond()%1e6) / 16
		binary.BigEndian.PutUint64(id[:], uint64(min(ms, lastMillisecond))<<16|fraction)
	}
	return id
}

// ParseID reads an ID in either letter case.
func ParseID(text string) (ID, error) {
	id, err := ulid.ParseStrict(text)
	return ID(id), err
}

func (id ID) String() string { return ulid.ULID(id).String() }

// IsZero reports whether the ID is unset.
func (id ID) IsZero() bool { return id == ID{} }

// Compare orders IDs from oldest to newest.
func (id ID) Compare(other ID) int { return bytes.Compare(id[:], other[:]) }

// Time is when the ID was made, to the millisecond.
func (id ID) Time() time.Time { return ulid.ULID(id).Timestamp().UTC() }

// MarshalText implements encoding.TextMarshaler.
func (id ID) MarshalText() ([]byte, error) { return ulid.ULID(id).MarshalText() }

// UnmarshalText implements encoding.TextUnmarshaler.
func (id *ID) UnmarshalText(text []byte) (err error) {
	*id, err = ParseID(string(text))
	return err
}
