package shop

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"

	"github.com/dgraph-io/badger/v4"
)

const stockKey = "stock"

// effect is what a service does with an order. It writes nothing unless it answers 200.
type effect func(*badger.Txn, Order) (reply, error)

func charge(txn *badger.Txn, order Order) (reply, error) { return enter(txn, Payments, order) }

func takeStock(txn *badger.Txn, order Order) (reply, error) {
	stock, _, err := get[int](txn, stockKey)
	if err != nil {
		return reply{}, err
	}
	if order.Quantity > stock {
		// 410 tells hookonce that trying again is of no use.
		return refusal(http.StatusGone, "%d ordered, but only %d in stock", order.Quantity, stock), nil
	}
	if err := put(txn, stockKey, stock-order.Quantity); err != nil {
		return reply{}, err
	}
	return enter(txn, Inventory, order)
}

// enter adds a line to a ledger. Lines have IDs of their own, so nothing but
// the idempotency key keeps an order from being entered twice.
func enter(txn *badger.Txn, service Service, order Order) (reply, error) {
	id := rand.Text()
	answer := reply{Status: http.StatusOK, Body: fmt.Appendf(nil, `{"entry":%q}`, id)}
	return answer, put(txn, ledgerPrefix(service)+id, order)
}

func ledgerPrefix(service Service) string { return "ledger/" + string(service) + "/" }

// Restock adds to the stock.
func (s *Shop) Restock(quantity int) error {
	return s.transact(func(txn *badger.Txn) error {
		stock, _, err := get[int](txn, stockKey)
		if err != nil {
			return err
		}
		return put(txn, stockKey, stock+quantity)
	})
}

// Books are the shop's records at one moment.
type Books struct {
	Ledgers map[Service]Ledger
	Stock   int
}

// Ledger is what one service has seen and done.
type Ledger struct {
	// Entries has one order for each effect.
	Entries []Order
	// Attempts counts requests, and Replayed those that got a stored reply.
	Attempts, Replayed int
}

// Books reads the records from the database.
func (s *Shop) Books() (Books, error) {
	books := Books{Ledgers: map[Service]Ledger{}}
	err := s.db.View(func(txn *badger.Txn) (err error) {
		for service, door := range s.doors {
			ledger := Ledger{Attempts: int(door.attempts.Load()), Replayed: int(door.replayed.Load())}
			if ledger.Entries, err = entries(txn, service); err != nil {
				return err
			}
			books.Ledgers[service] = ledger
		}
		books.Stock, _, err = get[int](txn, stockKey)
		return err
	})
	return books, err
}

func entries(txn *badger.Txn, service Service) ([]Order, error) {
	lines := txn.NewIterator(badger.IteratorOptions{Prefix: []byte(ledgerPrefix(service))})
	defer lines.Close()
	var orders []Order
	for lines.Rewind(); lines.Valid(); lines.Next() {
		var order Order
		if err := lines.Item().Value(func(data []byte) error { return json.Unmarshal(data, &order) }); err != nil {
			return nil, err
		}
		orders = append(orders, order)
	}
	return orders, nil
}
