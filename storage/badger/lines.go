package badger

import (
	"slices"

	"github.com/hookonce/hookonce/storage"
)

// Pending deliveries that share an order key form a line: a doubly linked
// list on disk, of which only the first is in the target's queue. Joining and
// leaving take a few point reads, however long the line is. An unordered
// delivery is a line of its own, and needs no link.

type link struct{ previous, next storage.ID }

func parseLink(value []byte) link { return link{storage.ID(value), trailingID(value)} }

func (v *view) link(target string, id storage.ID) (l link, found bool) {
	found = v.with(linkKey(target, id), func(value []byte) { l = parseLink(value) })
	return l, found
}

func (tx *transaction) setLink(target string, id storage.ID, l link) {
	tx.set(linkKey(target, id), slices.Concat(l.previous[:], l.next[:]))
}

func (tx *transaction) isFirstInLine(id storage.ID, s storage.Standing) bool {
	if s.OrderKey == "" {
		return true
	}
	l, _ := tx.link(s.Target, id)
	return l.previous.IsZero()
}

func (tx *transaction) joinLine(id storage.ID, s storage.Standing) {
	var last storage.ID
	if s.OrderKey != "" {
		line := lineKey(s.Target, s.OrderKey)
		tx.with(line, func(value []byte) { last = storage.ID(value) })
		tx.set(line, id[:])
		tx.setLink(s.Target, id, link{previous: last})
	}
	if last.IsZero() {
		tx.enqueue(id, s)
		return
	}
	ahead, _ := tx.link(s.Target, last)
	tx.setLink(s.Target, last, link{previous: ahead.previous, next: id})
}

func (tx *transaction) leaveLine(id storage.ID, s storage.Standing) {
	if s.OrderKey == "" {
		tx.dequeue(id, s)
		return
	}
	l, joined := tx.link(s.Target, id)
	if !joined { // an import is being undone
		return
	}
	tx.delete(linkKey(s.Target, id))

	switch {
	case !l.next.IsZero():
		behind, _ := tx.link(s.Target, l.next)
		tx.setLink(s.Target, l.next, link{previous: l.previous, next: behind.next})
	case !l.previous.IsZero():
		tx.set(lineKey(s.Target, s.OrderKey), l.previous[:])
	default:
		tx.delete(lineKey(s.Target, s.OrderKey))
	}

	if !l.previous.IsZero() {
		ahead, _ := tx.link(s.Target, l.previous)
		tx.setLink(s.Target, l.previous, link{previous: ahead.previous, next: l.next})
		return
	}
	tx.dequeue(id, s)
	if !l.next.IsZero() {
		if next, pending := tx.event(l.next).Queued(s.Target); pending {
			tx.enqueue(l.next, next)
		}
	}
}
