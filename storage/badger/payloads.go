package badger

import (
	"context"
	"encoding/binary"

	"github.com/hookonce/hookonce/storage"
)

// location is where a sealed payload is in the body log.
type location struct {
	segment uint32
	offset  int64
	size    uint32
}

func (l location) appendTo(b []byte) []byte {
	b = binary.BigEndian.AppendUint32(b, l.segment)
	b = binary.BigEndian.AppendUint64(b, uint64(l.offset))
	return binary.BigEndian.AppendUint32(b, l.size)
}

func parseLocation(b []byte) location {
	return location{binary.BigEndian.Uint32(b), int64(binary.BigEndian.Uint64(b[4:])), binary.BigEndian.Uint32(b[12:])}
}

func (l location) end() int64 { return l.offset + int64(l.size) }

// segmentUse is how many of a segment's bytes are committed, and how many of
// those are still needed.
type segmentUse struct{ end, live int64 }

func (u segmentUse) bytes() []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(u.end)), uint64(u.live))
}

func parseSegmentUse(b []byte) segmentUse {
	return segmentUse{int64(binary.BigEndian.Uint64(b)), int64(binary.BigEndian.Uint64(b[8:]))}
}

func (v *view) location(id storage.ID) (at location, found bool) {
	found = v.with(idKey(kindPayload, id), func(value []byte) { at = parseLocation(value) })
	return at, found
}

func (tx *transaction) addPayload(id storage.ID, sealed storage.Sealed) {
	at := tx.store.bodies.append(id, sealed)
	tx.set(idKey(kindPayload, id), at.appendTo(make([]byte, 0, 16)))
	tx.segments[at.segment] = segmentUse{end: at.end(), live: tx.segment(at.segment).live + frameHeaderSize + int64(at.size)}
}

// dropPayload frees a payload if there is one. With wipe, the reclaimer will
// overwrite its bytes rather than wait for the whole segment to go.
func (tx *transaction) dropPayload(id storage.ID, wipe bool) {
	at, found := tx.location(id)
	if !found {
		return
	}
	tx.delete(idKey(kindPayload, id))
	use := tx.segment(at.segment)
	use.live -= frameHeaderSize + int64(at.size)
	tx.segments[at.segment] = use
	if wipe {
		tx.set(at.appendTo([]byte{kindWipe}), nil)
	}
}

// Payloads implements storage.Store.
func (s *Store) Payloads(_ context.Context, ids ...storage.ID) ([]storage.Sealed, error) {
	payloads := make([]storage.Sealed, len(ids))
	err := s.read(func(v *view) {
		reader := s.bodies.reader()
		defer reader.close()
		for i, id := range ids {
			if at, found := v.location(id); found {
				var err error
				payloads[i], err = reader.read(at)
				v.check(err)
			}
		}
	})
	return payloads, err
}
