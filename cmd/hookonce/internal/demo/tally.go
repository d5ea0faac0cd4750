package demo

import (
	"context"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/demo/shop"
	"github.com/hookonce/hookonce/storage"
)

// tally is how things stand. Only what is pending or dead comes from the
// server: the rest is the sender's count and the shop's books.
type tally struct {
	requests, repeats, forged, orders int
	payments, inventory               column
	// overcharged is in cents.
	overcharged int
	stock       int
}

// column is one service's part of a tally.
type column struct {
	attempts, replayed, effects int
	// extra counts effects beyond one for each order, and missing the orders with none.
	extra, missing int
	pending, dead  int
}

func (t tally) pending() int { return t.payments.pending + t.inventory.pending }

// right means that each order accepted has had exactly one effect in each service.
func (t tally) right() bool {
	return t.payments.extra+t.payments.missing+t.inventory.extra+t.inventory.missing == 0
}

func (d *demo) count(ctx context.Context) (tally, error) {
	// The server is asked first, so that what it calls done is in the books.
	targets, err := d.server.Control().Targets(ctx)
	if err != nil {
		return tally{}, err
	}
	books, err := d.shop.Books()
	if err != nil {
		return tally{}, err
	}
	sent := d.sender
	t := tally{requests: sent.requests, repeats: sent.repeats, forged: sent.forged, orders: len(sent.accepted), stock: books.Stock}
	t.payments, t.overcharged = compare(books.Ledgers[shop.Payments], sent.accepted)
	t.inventory, _ = compare(books.Ledgers[shop.Inventory], sent.accepted)
	for _, target := range targets {
		c := &t.payments
		if target.Name == string(shop.Inventory) {
			c = &t.inventory
		}
		c.pending, c.dead = int(target.Deliveries[storage.Pending]), int(target.Deliveries[storage.Dead])
	}
	return t, nil
}

// compare ticks a ledger off against the orders, and adds up what is left over.
func compare(ledger shop.Ledger, orders []shop.Order) (c column, extraCents int) {
	owed := map[shop.Order]bool{}
	for _, order := range orders {
		owed[order] = true
	}
	for _, entry := range ledger.Entries {
		if !owed[entry] {
			c.extra++
			extraCents += entry.Cents
		}
		delete(owed, entry)
	}
	c.attempts, c.replayed, c.effects, c.missing = ledger.Attempts, ledger.Replayed, len(ledger.Entries), len(owed)
	return c, extraCents
}
