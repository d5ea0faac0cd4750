package web

import (
	"context"
	"hash/maphash"
	"net/netip"
	"time"

	"golang.org/x/time/rate"
)

const (
	lanes            = 64
	freeGuesses      = 10
	guessesPerSecond = 5
	// longestWait bounds the queue, even of clients that have gone unnoticed.
	longestWait = time.Minute
)

// turnstile slows the guessing of tokens. A wrong guess delays the next one in
// its lane, and the delay comes before that one is looked at: were a right
// guess let through at once, silence would mean "wrong" and save the wait.
// So the right token is delayed too, but it is never refused for others' misses.
//
// Addresses are spread over a fixed number of lanes, which bounds both memory
// and what a guesser gains from having many.
type turnstile struct {
	seed   maphash.Seed
	remote [lanes]*lane
	// local is this machine's own, which no stranger can share by chance.
	local *lane
}

type lane struct {
	// turn holds when the lane next opens. Whoever takes that has the turn.
	turn   chan time.Time
	misses *rate.Limiter
}

func newTurnstile() *turnstile {
	t := &turnstile{seed: maphash.MakeSeed(), local: newLane()}
	for i := range t.remote {
		t.remote[i] = newLane()
	}
	return t
}

func newLane() *lane {
	l := &lane{turn: make(chan time.Time, 1), misses: rate.NewLimiter(guessesPerSecond, freeGuesses)}
	l.turn <- time.Time{}
	return l
}

func (t *turnstile) laneOf(client netip.Addr) *lane {
	if client.IsLoopback() {
		return t.local
	}
	// One IPv6 customer has a whole /64.
	network := netip.PrefixFrom(client, min(client.BitLen(), 64)).Masked()
	return t.remote[maphash.Comparable(t.seed, network)%lanes]
}

// try waits for the client's turn, first come first served, and then checks
// its guess. It fails, with the guess unseen, if the turn does not come.
func (t *turnstile) try(ctx context.Context, client netip.Addr, right func() bool) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	l := t.laneOf(client)

	var opens time.Time
	select {
	case opens = <-l.turn:
		defer func() { l.turn <- opens }()
	case <-ctx.Done():
		return false, ctx.Err()
	}
	select {
	case <-time.After(time.Until(opens)):
	case <-ctx.Done():
		return false, ctx.Err()
	}

	if right() {
		return true, nil
	}
	opens = time.Now().Add(l.misses.Reserve().Delay())
	return false, nil
}
