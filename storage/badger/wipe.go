package badger

import (
	"context"
	"errors"
	"os"
)

const wipeBatch = 4096

// wipeErased overwrites erased payloads with zeros.
func (s *Store) wipeErased(ctx context.Context) error {
	for {
		bySegment := map[uint32][]location{}
		var done []operation
		err := s.read(func(v *view) {
			for key := range v.scan(kindWipe) {
				at := parseLocation(key[1:])
				bySegment[at.segment] = append(bySegment[at.segment], at)
				if done = append(done, func(tx *transaction) { tx.delete(at.appendTo([]byte{kindWipe})) }); len(done) == wipeBatch {
					return
				}
			}
		})
		if err != nil || len(done) == 0 {
			return err
		}
		s.ledger.outwaitReaders()
		for segment, locations := range bySegment {
			if err := wipe(s.bodies.path(segment), locations); err != nil && !errors.Is(err, os.ErrNotExist) {
				return err
			}
		}
		if err := s.writer.Write(ctx, done...); err != nil || len(done) < wipeBatch {
			return err
		}
	}
}

func wipe(path string, locations []location) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	for _, at := range locations {
		if _, err := file.WriteAt(make([]byte, at.size), at.offset); err != nil {
			return err
		}
	}
	return file.Sync()
}
