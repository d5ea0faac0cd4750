package badger

import (
	"errors"
	"fmt"
	"iter"

	"github.com/dgraph-io/badger/v4"
	"github.com/tinylib/msgp/msgp"

	"github.com/hookonce/hookonce/storage"
)

// view reads one snapshot. It keeps its first error, and a failed read looks
// like an absent key until whoever opened the view checks that error.
type view struct {
	txn *badger.Txn
	err error
}

// read runs f on a view of the latest commit.
func (s *Store) read(f func(*view)) error { return s.readWith(nil, f) }

// readWith first shows the ledger, as of that same commit, to peek.
func (s *Store) readWith(peek func(*ledger), f func(*view)) error {
	version, err := s.ledger.pin(peek)
	if err != nil {
		return err
	}
	defer s.ledger.unpin(version)
	v := view{txn: s.db.NewTransactionAt(version, false)}
	defer v.txn.Discard()
	f(&v)
	return v.err
}

func (v *view) check(err error) {
	if v.err == nil {
		v.err = err
	}
}

// with passes a key's value, good only during the call, to use.
func (v *view) with(key []byte, use func(value []byte)) (found bool) {
	item, err := v.txn.Get(key)
	if errors.Is(err, badger.ErrKeyNotFound) {
		return false
	}
	if err == nil {
		err = item.Value(func(value []byte) error { use(value); return nil })
	}
	v.check(err)
	return v.err == nil
}

// get returns a copy of a key's value, or nil if the key is absent.
func (v *view) get(key []byte) (copied []byte) {
	v.with(key, func(value []byte) { copied = append([]byte{}, value...) })
	return copied
}

func (v *view) decode(value []byte, record msgp.Unmarshaler) {
	if _, err := record.UnmarshalMsg(value); err != nil {
		v.check(fmt.Errorf("%w: %w", storage.ErrDamaged, err))
	}
}

func (v *view) event(id storage.ID) *storage.Event {
	event := new(storage.Event)
	if !v.with(idKey(kindEvent, id), func(value []byte) { v.decode(value, event) }) {
		return nil
	}
	return event
}

func (v *view) seen(key []byte) (seen *storage.Seen) {
	v.with(key, func(value []byte) {
		seen = new(storage.Seen)
		v.decode(value, seen)
	})
	return seen
}

// scan yields the keys under a prefix with their values, both good only until
// the next.
func (v *view) scan(prefix ...byte) iter.Seq2[[]byte, []byte] { return v.scanFrom(prefix, prefix) }

func (v *view) scanFrom(prefix, start []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		iterator := v.txn.NewIterator(badger.IteratorOptions{Prefix: prefix})
		defer iterator.Close()
		var value []byte
		for iterator.Seek(start); iterator.Valid(); iterator.Next() {
			var err error
			value, err = iterator.Item().ValueCopy(value)
			if v.check(err); v.err != nil || !yield(iterator.Item().Key(), value) {
				return
			}
		}
	}
}
