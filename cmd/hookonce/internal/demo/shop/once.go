package shop

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/dgraph-io/badger/v4"
)

// receipt is what the shop remembers under a key.
type receipt struct {
	BodySum [sha256.Size]byte
	Reply   reply
}

// once does the work unless the key has a receipt. The receipt and the work's
// effect are in one transaction, so neither is ever there without the other.
func once(txn *badger.Txn, key string, body []byte, work func(*badger.Txn) (reply, error)) (reply, error) {
	sum := sha256.Sum256(body)
	kept, found, err := get[receipt](txn, key)
	switch {
	case err != nil:
		return reply{}, err
	case found && kept.BodySum != sum:
		return refusal(http.StatusUnprocessableEntity, "this key was used with another body"), nil
	case found:
		kept.Reply.replayed = true
		return kept.Reply, nil
	}
	answer, err := work(txn)
	if err != nil || answer.Status != http.StatusOK {
		return answer, err // nothing happened, so the key stays free for a replay
	}
	return answer, put(txn, key, receipt{sum, answer})
}

// transact starts again when another transaction has changed what this one
// read. That is how the loser among simultaneous copies finds the receipt.
func (s *Shop) transact(work func(*badger.Txn) error) error {
	for {
		if err := s.db.Update(work); !errors.Is(err, badger.ErrConflict) {
			return err
		}
	}
}

func get[T any](txn *badger.Txn, key string) (value T, found bool, err error) {
	item, err := txn.Get([]byte(key))
	if errors.Is(err, badger.ErrKeyNotFound) {
		return value, false, nil
	}
	if err == nil {
		err = item.Value(func(data []byte) error { return json.Unmarshal(data, &value) })
	}
	return value, true, err
}

func put[T any](txn *badger.Txn, key string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return txn.Set([]byte(key), data)
}
