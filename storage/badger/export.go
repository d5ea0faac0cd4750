package badger

import (
	"context"
	"fmt"
	"iter"

	"github.com/hookonce/hookonce/storage"
)

// Export implements storage.Store.
func (s *Store) Export(ctx context.Context) iter.Seq2[storage.Item, error] {
	return func(yield func(storage.Item, error) bool) {
		wanted := true
		err := s.read(func(v *view) {
			// An iterator passes over a damaged block in silence.
			if v.check(s.verifyTables()); v.err != nil {
				return
			}
			reader := s.bodies.reader()
			defer reader.close()
			for _, kind := range []byte{kindEvent, kindPayload, kindSeen, kindLink, kindNote} {
				for key, value := range v.scan(kind) {
					for item := range v.items(key, value, reader) {
						if v.check(ctx.Err()); v.err != nil {
							return
						}
						if wanted = yield(item, nil); !wanted {
							return
						}
					}
				}
			}
		})
		if err != nil && wanted {
			yield(storage.Item{}, err)
		}
	}
}

func (s *Store) verifyTables() error {
	if err := s.db.VerifyChecksum(); err != nil {
		return fmt.Errorf("%w: %w", storage.ErrDamaged, err)
	}
	return nil
}

// items yields what one key stands for in an export.
func (v *view) items(key, value []byte, reader *bodyReader) iter.Seq[storage.Item] {
	return func(yield func(storage.Item) bool) {
		var item storage.Item
		switch key[0] {
		case kindEvent:
			item.Event = new(storage.Event)
			v.decode(value, item.Event)
		case kindPayload:
			sealed, err := reader.read(parseLocation(value))
			v.check(err)
			item.Payload = &storage.KeptPayload{ID: trailingID(key), Sealed: sealed}
		case kindSeen:
			item.Seen = new(storage.Seen)
			v.decode(value, item.Seen)
		case kindNote:
			item.Note = new(parseNote(key, value))
		case kindLink: // the first of a line stands for all of it
			if parseLink(value).previous.IsZero() {
				v.places(string(key[1:len(key)-idSize-1]), trailingID(key), yield)
			}
			return
		}
		yield(item)
	}
}

func (v *view) places(target string, id storage.ID, yield func(storage.Item) bool) {
	for !id.IsZero() && yield(storage.Item{Place: &storage.Place{Event: id, Target: target}}) {
		l, _ := v.link(target, id)
		id = l.next
	}
}
