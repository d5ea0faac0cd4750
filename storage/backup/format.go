// Package backup writes and reads backups, which any engine can restore.
//
// A file of format 1 is, with all integers 32 bits wide and big-endian:
//
//	"hookonce backup\n", then the format's number
//	a frame for each storage.Item, in MessagePack
//	an empty frame
//	a frame with the Summary, in JSON
//	the SHA-256 of all that came before
//
// A frame is a length, that many bytes, and their CRC-32C. The CRC keeps an
// altered item from reaching the store, and the SHA-256 covers what a CRC
// cannot see, such as frames that changed places. Neither is a signature.
package backup

import (
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/tinylib/msgp/msgp"
)

// Reasons to refuse a file, for errors.Is.
var (
	ErrEmpty   = errors.New("the file is empty")
	ErrForeign = errors.New("the file is not a hookonce backup")
	ErrNewer   = errors.New("the backup was made by a newer hookonce")
	ErrCut     = errors.New("the backup is cut short")
	ErrAltered = errors.New("the backup has been altered")
)

const (
	magic   = "hookonce backup\n"
	version = 1

	// maxFrame leaves room to spare above the largest payload.
	maxFrame = 160 << 20
	// maxValues bounds the memory that decoding one item takes. It is enough
	// for an event with full histories for two thousand targets.
	maxValues = 1 << 20

	bufferSize = 256 << 10
)

func checksum(data []byte) uint32 {
	return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli))
}

// checkLimits refuses an encoded item that would take too much memory to
// decode. The decoder itself believes any length that a list claims.
func checkLimits(encoded []byte) (err error) {
	if len(encoded) > maxFrame {
		return fmt.Errorf("an item has %d bytes, and the limit is %d", len(encoded), maxFrame)
	}
	for read, values := 0, 1; read < values && err == nil; read++ {
		var size uint32
		switch msgp.NextType(encoded) {
		case msgp.ArrayType:
			size, encoded, err = msgp.ReadArrayHeaderBytes(encoded)
			values += int(size)
		case msgp.MapType:
			size, encoded, err = msgp.ReadMapHeaderBytes(encoded)
			values += 2 * int(size)
		default:
			encoded, err = msgp.Skip(encoded)
		}
		if values > maxValues {
			return fmt.Errorf("an item has over %d values", maxValues)
		}
	}
	return err
}
