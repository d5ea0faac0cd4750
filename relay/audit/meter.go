package audit

import (
	"context"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Probe returns text that changes with each effect, such as a count of rows or
// a balance. It must hold a number for effects to be counted.
type Probe func(context.Context) (string, error)

// effects is how many times the target acted, or one of these.
type effects int

const (
	unseen    effects = -1 // the probe can tell nothing
	uncounted effects = -2 // it changed, but not by a whole number of effects
)

func (n effects) acted() bool { return n > 0 || n == uncounted }

// meter turns a probe's readings into counts of effects.
type meter struct {
	probe  Probe
	settle time.Duration
	last   string
	// unit is what one new event does to each number in a reading.
	unit []*big.Rat
	// shows means that new events have changed the reading in time.
	shows bool
	// doubt says why effects cannot be counted, if they cannot.
	doubt string
}

const freshIDAdvice = "write {{id}} in the body wherever a value must be new"

func (m *meter) start(ctx context.Context) (err error) {
	if m.probe == nil {
		m.doubt = "only --probe can show what it did"
		return nil
	}
	if m.last, err = m.read(ctx); err != nil {
		return err
	}
	n, err := m.effects(ctx)
	if err == nil && n != 0 {
		err = errors.New("the probe's output changes while nothing is sent; print only the effect, and stop other traffic to the target")
	}
	return err
}

func (m *meter) read(ctx context.Context) (string, error) {
	text, err := m.probe(ctx)
	if err != nil {
		return "", fmt.Errorf("the probe failed: %w", err)
	}
	return strings.TrimSpace(text), nil
}

// effects counts those since the last reading.
func (m *meter) effects(ctx context.Context) (effects, error) {
	if m.probe == nil {
		return unseen, nil
	}
	if err := sleep(ctx, m.settle); err != nil {
		return unseen, err
	}
	before := m.last
	var err error
	if m.last, err = m.read(ctx); err != nil || m.last == before {
		return 0, err
	}
	return multiple(change(before, m.last), m.unit), nil
}

// learn takes the change since the last reading as that of one effect.
func (m *meter) learn(ctx context.Context) (effects, error) {
	before := m.last
	n, err := m.effects(ctx)
	m.unit = change(before, m.last)
	if n == 0 {
		m.doubt = "the probe showed no effect of a new event; check it, raise --settle, or " + freshIDAdvice
	}
	return n, err
}

// confirm checks that a second new event did the same as the first. It may
// not: a target can know an order by a number that stays the same.
func (m *meter) confirm(ctx context.Context) error {
	n, err := m.effects(ctx)
	m.shows = m.doubt == "" && n.acted()
	switch {
	case m.doubt != "":
	case n == 0:
		m.doubt = "a second new event had no effect; " + freshIDAdvice
	case n != 1:
		m.doubt = "the probe must print a number that each new event changes by the same amount"
	}
	return err
}

// change is the difference in each number, or nil if they do not pair up.
func change(before, after string) []*big.Rat {
	old, next := numbers(before), numbers(after)
	if len(old) != len(next) {
		return nil
	}
	for i := range next {
		next[i].Sub(next[i], old[i])
	}
	return next
}

func numbers(text string) []*big.Rat {
	var found []*big.Rat
	for _, digits := range regexp.MustCompile(`-?\d+(\.\d+)?`).FindAllString(text, -1) {
		if number, ok := new(big.Rat).SetString(digits); ok {
			found = append(found, number)
		}
	}
	return found
}

// multiple is how many units make up a change.
func multiple(change, unit []*big.Rat) effects {
	lead := slices.IndexFunc(unit, func(u *big.Rat) bool { return u.Sign() != 0 })
	if lead < 0 || len(change) != len(unit) {
		return uncounted
	}
	times := new(big.Rat).Quo(change[lead], unit[lead])
	even := slices.EqualFunc(change, unit, func(c, u *big.Rat) bool { return new(big.Rat).Mul(u, times).Cmp(c) == 0 })
	if !even || !times.IsInt() || times.Sign() <= 0 || !times.Num().IsInt64() {
		return uncounted
	}
	return effects(times.Num().Int64())
}
