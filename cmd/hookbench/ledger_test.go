package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestLedgerFindsEachBrokenGuarantee(t *testing.T) {
	t.Parallel()
	const sum, later = 7, 16 // events 0 and 16 are one customer's
	ok := message{status: 200}
	take := func(l *ledger, event int) { l.attempted(l.books[0], message{event: event, sum: sum}, true) }

	for name, c := range map[string]struct {
		play func(*ledger)
		want faults
	}{
		"a second delivery under the same key": {func(l *ledger) { take(l, 0); take(l, 0) }, faults{}},
		"only failed attempts": {
			func(l *ledger) { l.attempted(l.books[0], message{sum: sum}, false) },
			faults{Lost: 1},
		},
		"another key on a failed attempt": {
			func(l *ledger) { l.attempted(l.books[0], message{sum: sum, key: 1}, false); take(l, 0) },
			faults{TwoKeys: 1},
		},
		"other bytes": {
			func(l *ledger) { l.attempted(l.books[0], message{sum: sum + 1}, true) },
			faults{Altered: 1, Lost: 1},
		},
		"an overtaken event": {func(l *ledger) { take(l, later); take(l, 0) }, faults{OutOfOrder: 1}},
		"an acknowledged forgery": {
			func(l *ledger) { take(l, 0); l.answered(request{forged: true}, time.Now(), ok) },
			faults{Forged: 1},
		},
		"another answer to a repeat": {
			func(l *ledger) { take(l, 0); l.answered(request{}, time.Now(), message{status: 200, sum: 1}) },
			faults{AnswerChanged: 1},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			l := newLedger(&options{connections: 1, fanOut: 1, ordered: true}, true)
			l.sending(0, time.Now(), 1, sum)
			l.sending(later, time.Now(), 1, sum)
			l.answered(request{}, time.Now(), ok)
			c.play(l)
			assert.Equal(t, c.want, l.result().Faults)
			assert.Equal(t, c.want.Lost, l.owed(l.books))
		})
	}
}
