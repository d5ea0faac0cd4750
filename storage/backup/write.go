package backup

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"

	"github.com/hookonce/hookonce/storage"
)

// Write backs up one snapshot of a store, holding one item at a time. After an
// error, what was written lacks its end, so Verify and Restore refuse it.
func Write(ctx context.Context, w io.Writer, store storage.Store) (Summary, error) {
	hash := sha256.New()
	out := bufio.NewWriterSize(io.MultiWriter(hash, w), bufferSize)
	// A bufio.Writer repeats its first error, so later calls report this one's.
	_, _ = out.Write(binary.BigEndian.AppendUint32([]byte(magic), version))

	var summary Summary
	var encoded []byte
	for item, err := range store.Export(ctx) {
		if err != nil {
			return Summary{}, fmt.Errorf("reading the store: %w", err)
		}
		if encoded, err = item.MarshalMsg(encoded[:0]); err == nil {
			err = checkLimits(encoded)
		}
		if err == nil {
			err = writeFrame(out, encoded)
		}
		if err != nil {
			return Summary{}, fmt.Errorf("writing the backup: %w", err)
		}
		summary.add(item)
	}

	err := writeSummary(out, summary)
	if err == nil {
		_, err = w.Write(hash.Sum(nil))
	}
	if err != nil {
		return Summary{}, fmt.Errorf("writing the backup: %w", err)
	}
	return summary, nil
}

func writeSummary(out *bufio.Writer, summary Summary) error {
	encoded, err := json.Marshal(summary)
	if err != nil {
		return err
	}
	for _, frame := range [][]byte{nil, encoded} {
		if err := writeFrame(out, frame); err != nil {
			return err
		}
	}
	return out.Flush()
}

func writeFrame(out *bufio.Writer, data []byte) error {
	_, _ = out.Write(binary.BigEndian.AppendUint32(out.AvailableBuffer(), uint32(len(data))))
	_, _ = out.Write(data)
	_, err := out.Write(binary.BigEndian.AppendUint32(out.AvailableBuffer(), checksum(data)))
	return err
}
