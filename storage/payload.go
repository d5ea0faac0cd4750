package storage

import (
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"

	"github.com/klauspost/compress/s2"
)

// Payload is a request as it came, less its credentials.
type Payload struct {
	Header map[string][]string `msg:"h"`
	Query  string              `msg:"q,omitempty"`
	Body   []byte              `msg:"-"`
}

// Sealed is a Payload as engines and backups keep it: a CRC-32C of the rest,
// the headers and query in MessagePack, and the body as an S2 block.
type Sealed []byte

const checksumSize = 4

// Seal compresses and checksums the payload.
func (p *Payload) Seal() Sealed {
	sealed := make([]byte, checksumSize, checksumSize+p.Msgsize()+s2.MaxEncodedLen(len(p.Body)))
	sealed, _ = p.MarshalMsg(sealed) // strings always encode
	body := s2.Encode(sealed[len(sealed):cap(sealed)], p.Body)
	sealed = sealed[:len(sealed)+len(body)]
	binary.BigEndian.PutUint32(sealed, checksum(sealed[checksumSize:]))
	return sealed
}

// Check returns ErrDamaged unless the payload is exactly as it was sealed.
func (s Sealed) Check() error {
	if len(s) <= checksumSize || binary.BigEndian.Uint32(s) != checksum(s[checksumSize:]) {
		return fmt.Errorf("%w: the body is missing or fails its checksum", ErrDamaged)
	}
	return nil
}

// Open checks and unpacks the payload.
func (s Sealed) Open() (*Payload, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	var payload Payload
	body, err := payload.UnmarshalMsg(s[checksumSize:])
	if err == nil {
		payload.Body, err = s2.Decode(nil, body)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return &payload, nil
}

func checksum(data []byte) uint32 {
	return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
}

// LoadPayload reads and opens one payload. It returns ErrDamaged if there is
// none, since callers ask only for those that an event or note names.
func LoadPayload(ctx context.Context, store Store, id ID) (*Payload, error) {
	sealed, err := store.Payloads(ctx, id)
	if err != nil {
		return nil, err
	}
	return sealed[0].Open()
}
