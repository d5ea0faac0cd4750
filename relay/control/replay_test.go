package control_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/relay/internal/rig"
	"github.com/hookonce/hookonce/storage"
)

const threeTargets = `targets: {shop: {url: "http://shop"}, gone: {url: "http://gone"}, flaky: {url: "http://flaky", retry: {min: 1h}}}`

// mixed leaves an event delivered to shop, dead for gone and pending for flaky.
func mixed(r *rig.Rig) storage.ID {
	r.Target("gone").Status(410)
	r.Target("flaky").Status(400)
	id := r.Send("evt")
	r.Pass(0)
	r.Target("gone").Status(200)
	r.Target("flaky").Status(200)
	return id
}

func TestReplayChoosesItsTargets(t *testing.T) {
	rig.Run(t, threeTargets, func(t *testing.T, r *rig.Rig) {
		id := mixed(r)
		require.Equal(t, []string{"flaky", "gone"}, r.Replay(id, control.Replay{By: "ada"}))
		r.Pass(0)
		event := r.Event(id)
		require.Equal(t, storage.Delivered, event.Status())
		require.Len(t, event.Delivery("gone").Attempts, 2)
		require.Len(t, r.Target("shop").Hits(), 1)
		require.Equal(t, "replay by ada", event.Actions[0].What+" by "+event.Actions[0].By)

		r.Reload(`targets: {shop: {url: "http://shop"}, gone: {url: "http://gone", types: x}, new: {url: "http://new"}}`)
		require.Equal(t, []string{"new", "shop"}, r.Replay(id, control.Replay{}))
		require.Equal(t, []string{"gone"}, r.Replay(id, control.Replay{Target: "gone"}))
		r.Pass(0)
		for target, hits := range map[string]int{"shop": 2, "gone": 3, "flaky": 2, "new": 1} {
			require.Len(t, r.Target(target).Hits(), hits, target)
		}
		require.Equal(t, relay.Key(event, "new"), r.Target("new").Hits()[0].Key())
	})
}

func TestReplaySaysWhyItCannot(t *testing.T) {
	rig.Run(t, threeTargets, func(t *testing.T, r *rig.Rig) {
		replay := func(id storage.ID, target string) error {
			_, err := r.Control.Replay(t.Context(), r.Event(id), control.Replay{Target: target})
			return err
		}
		id := mixed(r)
		requireMistake(t, replay(id, "shpo"), control.NotFound, "flaky, gone, shop")
		r.Reload(rig.Shop("types: x"))
		requireMistake(t, replay(id, ""), control.Conflict, "flaky, gone has left")
		requireMistake(t, replay(r.Send("unrouted"), ""), control.Conflict, "no target wants")
		requireMistake(t, replay(r.Accept(rig.Webhook{Body: "{}", Damaged: true}), ""), control.Conflict, "damaged")
		r.Reload("sources: {other: {provider: stripe, secret: whsec_b}}\n" + rig.Shop(""))
		requireMistake(t, replay(id, "shop"), control.Conflict, "source stripe has left")
	})
}

func TestAReplayGoesEvenIfTheDeliveryGotThroughMeanwhile(t *testing.T) {
	rig.Run(t, rig.Shop(""), func(t *testing.T, r *rig.Rig) {
		r.Target("shop").Slow(time.Second, 200)
		pending := r.Event(r.Send("evt"))
		r.Pass(2 * time.Second)
		targets, err := r.Control.Replay(t.Context(), pending, control.Replay{})
		require.NoError(t, err)
		require.Equal(t, []string{"shop"}, targets)
		r.Pass(2 * time.Second)
		require.Len(t, r.Target("shop").Hits(), 2)
		require.Equal(t, pending.Deliveries[0].Key, r.Delivery(pending.ID).Key)
	})
}

func TestDiscardGivesUpOnlyWhatIsOwed(t *testing.T) {
	rig.Run(t, threeTargets, func(t *testing.T, r *rig.Rig) {
		id := mixed(r)
		discard := func(target string) ([]string, error) {
			return r.Control.Discard(t.Context(), r.Event(id), target, "test")
		}
		_, err := discard("shpo")
		requireMistake(t, err, control.NotFound, "no delivery")
		_, err = discard("shop")
		requireMistake(t, err, control.Conflict, "nothing was done")
		for _, c := range [][2]string{{"gone", "gone"}, {"", "flaky"}} {
			targets, err := discard(c[0])
			require.NoError(t, err)
			require.Equal(t, []string{c[1]}, targets)
		}
		r.Stop()
		r.Pass(2 * time.Hour)
		r.Start()
		r.Pass(0)
		require.Equal(t, storage.Discarded, r.Event(id).Status())
		require.Equal(t, storage.Delivered, r.Delivery(id).Status)
		require.Len(t, r.Target("flaky").Hits(), 1)
	})
}

func TestEraseKeepsOnlyTheDedupeRecord(t *testing.T) {
	rig.Run(t, rig.Shop("order_by: source"), func(t *testing.T, r *rig.Rig) {
		r.Target("shop").Slow(time.Second, 500)
		id := r.Send("evt")
		r.Send("next")
		r.Pass(0)
		r.Target("shop").Status(200)
		require.NoError(t, r.Control.Erase(t.Context(), r.Event(id), "test"))
		require.Equal(t, id, r.Send("evt"))
		r.Pass(10 * time.Second)

		require.Equal(t, []string{"evt", "next"}, r.Target("shop").IDs())
		_, err := r.Control.Find(t.Context(), "evt", "")
		requireMistake(t, err, control.NotFound, "erased")
		payloads, err := r.Store.Payloads(t.Context(), id)
		require.NoError(t, err)
		require.Nil(t, payloads[0])
	})
}

func TestReplayAsksAFailedConditionAgain(t *testing.T) {
	rig.Run(t, rig.Shop("when: 'body.amount > 10'"), func(t *testing.T, r *rig.Rig) {
		small := r.Accept(rig.Webhook{ID: "small", Body: `{"amount": "5"}`})
		large := r.Accept(rig.Webhook{ID: "large", Body: `{"amount": "50"}`})
		_, err := r.Control.Replay(t.Context(), r.Event(large), control.Replay{})
		requireMistake(t, err, control.Conflict, "still fails")
		require.Equal(t, storage.Dead, r.Delivery(large).Status)

		r.Reload(rig.Shop("when: 'int(body.amount) > 10'"))
		_, err = r.Control.Start(t.Context(), control.Order{Verb: control.VerbReplay, Selection: control.Selection{Filter: storage.Filter{Status: storage.Dead}}}, "test")
		require.NoError(t, err)
		r.Pass(time.Second)
		require.Equal(t, []string{"large"}, r.Target("shop").IDs())
		require.Equal(t, storage.Discarded, r.Delivery(small).Status)
	})
}
