package postgres

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/tinylib/msgp/msgp"

	"github.com/hookonce/hookonce/storage"
)

// uuid is how any 16 bytes travel. Its zero value is NULL.
type uuid = pgtype.UUID

func uuidOf(id [16]byte) uuid { return uuid{Bytes: id, Valid: true} }

// digest is part of the stored format, as are the keys made from it.
func digest(parts ...string) uuid {
	text := make([]byte, 0, 256)
	for _, part := range parts {
		text = append(binary.AppendUvarint(text, uint64(len(part))), part...)
	}
	sum := sha256.Sum256(text)
	return uuidOf([16]byte(sum[:]))
}

func facetKey(f storage.Facet) uuid {
	return digest(f.Source, f.Type, f.Target, string(f.Status), strconv.FormatBool(f.Lead))
}

// lineKey is NULL for an unordered delivery.
func lineKey(s storage.Standing) uuid {
	if s.OrderKey == "" {
		return uuid{}
	}
	return digest(s.Target, s.OrderKey)
}

// latch makes the transaction the only one to work on these keys until it ends.
func latch(b *pgx.Batch, keys []uuid) {
	const latches = 16384 // rows in the table
	ids := make([]int32, len(keys))
	for i, key := range keys {
		ids[i] = int32(binary.BigEndian.Uint16(key.Bytes[:]) % latches)
	}
	b.Queue(`SELECT FROM latches WHERE id = ANY($1) ORDER BY id FOR UPDATE`, ids)
}

// nanos is UnixNano without its overflow for times centuries away.
func nanos(t time.Time) int64 { return int64(t.Sub(time.Unix(0, 0))) }

func bytesOf(names []string) [][]byte {
	converted := make([][]byte, len(names))
	for i, name := range names {
		converted[i] = []byte(name)
	}
	return converted
}

func encode(record msgp.Marshaler) []byte {
	encoded, _ := record.MarshalMsg(nil) // every field always encodes
	return encoded
}

// decodable is a pointer to a stored record.
type decodable[T any] interface {
	*T
	msgp.Unmarshaler
}

func decode[T any, P decodable[T]](encoded []byte) (*T, error) {
	record := new(T)
	if _, err := P(record).UnmarshalMsg(encoded); err != nil {
		return nil, fmt.Errorf("%w: %w", storage.ErrDamaged, err)
	}
	return record, nil
}

// scanRecord decodes a row whose one column is a record.
func scanRecord[T any, P decodable[T]](row pgx.CollectableRow) (*T, error) {
	var encoded []byte
	if err := row.Scan(&encoded); err != nil {
		return nil, err
	}
	return decode[T, P](encoded)
}

// eachRow makes a queued statement scan each of its rows and then call visit.
func eachRow(statement *pgx.QueuedQuery, into []any, visit func() error) {
	statement.Query(func(rows pgx.Rows) error {
		_, err := pgx.ForEachRow(rows, into, visit)
		return err
	})
}
