package storage_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
)

// eventWith has deliveries to the targets a, b and so on.
func eventWith(statuses ...storage.Status) *storage.Event {
	event := &storage.Event{ID: storage.NewID(noon()), Source: "stripe", Type: "invoice.paid", ReceivedAt: noon()}
	for i, status := range statuses {
		event.Deliveries = append(event.Deliveries, storage.Delivery{Target: string(rune('a' + i)), Status: status, Due: noon()})
	}
	return event
}

func TestAnEventHasItsWorstStatus(t *testing.T) {
	t.Parallel()
	require.Equal(t, storage.Unrouted, eventWith().Status())
	bestFirst := []storage.Status{storage.Delivered, storage.Discarded, storage.Pending, storage.Dead}
	for i, one := range bestFirst {
		for j, other := range bestFirst {
			require.Equal(t, bestFirst[max(i, j)], eventWith(one, other).Status())
		}
	}
}

func TestPendingAndDeadAreNotFinished(t *testing.T) {
	t.Parallel()
	require.Equal(t, []storage.Status{storage.Pending, storage.Dead}, slices.DeleteFunc(storage.Statuses(), storage.Status.Finished))
}

func TestAHistoryKeepsTheFirstAttemptAndTheNewest(t *testing.T) {
	t.Parallel()
	var delivery storage.Delivery
	for range 100 {
		delivery.Record(storage.Attempt{})
	}
	require.Equal(t, 100, delivery.Tries)
	require.Len(t, delivery.Attempts, storage.KeptAttempts)
	require.Equal(t, 1, delivery.Attempts[0].Number)
	for i, attempt := range delivery.Attempts[1:] {
		require.Equal(t, 100-storage.KeptAttempts+2+i, attempt.Number)
	}
}

func TestAnEventKeepsTheNewestFiftyActions(t *testing.T) {
	t.Parallel()
	event := eventWith()
	for i := range 60 {
		event.Log(storage.Action{By: fmt.Sprint(i)})
	}
	require.Len(t, event.Actions, 50)
	require.Equal(t, "10", event.Actions[0].By)
	require.Equal(t, "59", event.Actions[49].By)
}

func TestANewRoundKeepsKeyAndHistoryAndRenewsTheBudget(t *testing.T) {
	t.Parallel()
	delivery := storage.Delivery{Target: "a", Key: "key"}
	delivery.Queue("old", noon())
	require.Zero(t, delivery.Round)
	delivery.Record(storage.Attempt{Status: 410})
	delivery.Budget.Failures = 1
	delivery.GiveUp("gone")
	history := []storage.Attempt{{Number: 1, Status: 410}}
	require.Equal(t, storage.Delivery{Target: "a", Key: "key", Status: storage.Dead, OrderKey: "old", Error: "gone", Tries: 1, Attempts: history}, delivery)

	later := noon().Add(time.Hour)
	delivery.Budget.Failures = 1
	delivery.Queue("new", later)
	require.Equal(t, storage.Delivery{Target: "a", Key: "key", Status: storage.Pending, OrderKey: "new", Round: 1, Due: later, Tries: 1, Attempts: history}, delivery)
}

func TestOnlyARetryKeepsItsPlaceInLine(t *testing.T) {
	t.Parallel()
	keepsPlace := func(change func(*storage.Delivery)) bool {
		event := eventWith(storage.Pending)
		before := event.Standings()[0]
		change(event.Delivery("a"))
		return before.KeepsPlace(event.Standings()[0])
	}
	require.True(t, keepsPlace(func(d *storage.Delivery) { d.Due = d.Due.Add(time.Second) }))
	require.False(t, keepsPlace(func(d *storage.Delivery) { d.Queue("", noon()) }))
	require.False(t, keepsPlace(func(d *storage.Delivery) { d.Finish(storage.Discarded) }))
}

func TestMovesYieldsOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	moves := func(before, after *storage.Event) (moves []string) {
		for from, to := range storage.Moves(before.Standings(), after.Standings()) {
			moves = append(moves, fmt.Sprintf("%s:%s>%s:%s", from.Target, from.Status, to.Target, to.Status))
		}
		return moves
	}
	require.Empty(t, moves(eventWith(storage.Pending), eventWith(storage.Pending)))
	require.Equal(t, []string{":>a:pending"}, moves(nil, eventWith(storage.Pending)))
	require.Equal(t, []string{"a:dead>:"}, moves(eventWith(storage.Dead), nil))
	require.Equal(t, []string{":unrouted>a:pending"}, moves(eventWith(), eventWith(storage.Pending)))
	require.Equal(t, []string{"b:pending>b:delivered"}, moves(eventWith(storage.Dead, storage.Pending), eventWith(storage.Dead, storage.Delivered)))
	// The first delivery moves only in that it stops leading.
	require.Equal(t, []string{"a:pending>a:pending", "b:pending>b:dead"}, moves(eventWith(storage.Pending, storage.Pending), eventWith(storage.Pending, storage.Dead)))
}
