package badger

import (
	"encoding/binary"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/hookonce/hookonce/storage"
)

// The first byte of a key says what it holds. Names end with a NUL, and
// numbers are big-endian, so keys sort as their parts do.
const (
	kindCount   = 'c' // facet → how many deliveries have it
	kindEvent   = 'e' // ID → event
	kindFormat  = 'f' // → version of this layout
	kindSegment = 'g' // segment → its use
	kindIndex   = 'i' // status, facet's hash, ID → nothing
	kindLine    = 'l' // target, order key → last ID in the line
	kindImport  = 'm' // → present while an import is under way
	kindNote    = 'n' // kind, key → value
	kindLink    = 'o' // target, ID → the IDs before and after it in its line
	kindPayload = 'p' // ID → location
	kindQueue   = 'q' // target, source, due, ID, round → order key
	kindSeen    = 's' // identity, source → dedupe record
	kindWipe    = 'w' // location of an erased payload → nothing
	kindLapsed  = 'x' // ID of a removed event → key of its dedupe record
)

const idSize = len(storage.ID{})

func formatKey() []byte { return []byte{kindFormat} }
func importKey() []byte { return []byte{kindImport} }

func idKey(kind byte, id storage.ID) []byte { return withID([]byte{kind}, id) }

func withID(prefix []byte, id storage.ID) []byte { return slices.Concat(prefix, id[:]) }

func trailingID(key []byte) storage.ID { return storage.ID(key[len(key)-idSize:]) }

// namedKey has room for an ID and two numbers after the names.
func namedKey(kind byte, names ...string) []byte {
	size := 1 + idSize + 12
	for _, name := range names {
		size += len(name) + 1
	}
	key := append(make([]byte, 0, size), kind)
	for _, name := range names {
		key = append(append(key, name...), 0)
	}
	return key
}

func seenPrefix(identity storage.Identity) []byte { return idKey(kindSeen, storage.ID(identity)) }

func seenKey(identity storage.Identity, source string) []byte {
	return append(seenPrefix(identity), source...)
}

func noteKey(kind, key string) []byte { return append(namedKey(kindNote, kind), key...) }

func lineKey(target, orderKey string) []byte { return append(namedKey(kindLine, target), orderKey...) }

func linkKey(target string, id storage.ID) []byte {
	return append(namedKey(kindLink, target), id[:]...)
}

func segmentKey(segment uint32) []byte {
	return binary.BigEndian.AppendUint32([]byte{kindSegment}, segment)
}

func countKey(facet storage.Facet) []byte {
	key, _ := facet.MarshalMsg([]byte{kindCount}) // strings always encode
	return key
}

// indexPrefix leads with the status, which keeps the tombstones of pending
// deliveries away from the rest.
func indexPrefix(facet storage.Facet) []byte {
	lead := "-"
	if facet.Lead {
		lead = "+"
	}
	var hash xxhash.Digest
	hash.Reset()
	for _, part := range []string{facet.Source, "\x00", facet.Target, "\x00", string(facet.Status), lead, facet.Type} {
		_, _ = hash.WriteString(part) // hashes never fail
	}
	prefix := append(make([]byte, 0, 10+idSize), kindIndex, facet.Status[0])
	return binary.BigEndian.AppendUint64(prefix, hash.Sum64())
}

func indexKey(facet storage.Facet, id storage.ID) []byte { return append(indexPrefix(facet), id[:]...) }
