package relay_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/relay/internal/rig"
	"github.com/hookonce/hookonce/storage"
)

func TestOrphansAreHeldUntilTheyAreWantedAgain(t *testing.T) {
	t.Parallel()
	for name, without := range map[string]string{
		"target": "",
		"source": "sources: {other: {provider: stripe, secret: whsec_b}}\n" + rig.Shop(""),
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, rig.Shop(""), func(t *testing.T, r *rig.Rig) {
				r.Target("shop").Status(400)
				id := r.Send("evt")
				r.Pass(0)
				r.Target("shop").Status(200)
				r.Reload(without)
				r.Pass(10 * time.Second)
				r.Restart()
				r.Accept(rig.Webhook{ID: "live", Source: "other"})
				r.Pass(10 * time.Second)
				require.Equal(t, storage.Pending, r.Delivery(id).Status)
				require.Len(t, r.Target("shop").Hits("evt"), 1)
				require.Equal(t, name == "source", len(r.Target("shop").Hits("live")) == 1)

				r.Reload(rig.Shop(""))
				r.Pass(0)
				require.Equal(t, storage.Delivered, r.Delivery(id).Status)
			})
		})
	}
}

func TestAReloadLetsAttemptsFinishAndAppliesToTheRest(t *testing.T) {
	rig.Run(t, rig.Shop("concurrency: 2"), func(t *testing.T, r *rig.Rig) {
		r.Target("shop").Slow(time.Second, 200)
		r.Target("moved").Slow(time.Second, 200)
		r.SendMany("evt", 12)
		r.Pass(0)
		r.Reload(`targets: {shop: {url: "http://moved", concurrency: 5}}`)
		r.Pass(4 * time.Second)

		require.Equal(t, 12, r.Count("shop", storage.Delivered))
		require.Len(t, r.Target("shop").Hits(), 2)
		require.Len(t, r.Target("moved").Hits(), 10)
		require.Equal(t, 5, r.Target("moved").MostAtOnce())
	})
}

func TestATargetThatComesAndGoesGetsEachEventOnce(t *testing.T) {
	rig.Run(t, rig.Shop(""), func(t *testing.T, r *rig.Rig) {
		r.Target("shop").Slow(time.Second, 200)
		for i := range 30 {
			r.SendMany(fmt.Sprint(i, "-"), 3)
			r.Reload("")
			r.Pass(100 * time.Millisecond)
			r.Reload(rig.Shop(""))
		}
		r.Pass(5 * time.Second)
		require.Equal(t, 90, r.Count("shop", storage.Delivered))
		require.Len(t, r.Target("shop").Hits(), 90)
	})
}

func TestStoppingFinishesAttemptsWithinTheGrace(t *testing.T) {
	rig.Run(t, rig.Shop("concurrency: 2"), func(t *testing.T, r *rig.Rig) {
		shop := r.Target("shop")
		shop.Answer(func(call *rig.Call) int {
			call.Take(map[string]time.Duration{"evt0": time.Second, "evt1": time.Hour}[call.ID])
			return 200
		})
		ids := r.SendMany("evt", 3)
		r.Pass(0)
		start := time.Now()
		r.Stop()
		require.Equal(t, rig.Grace, time.Since(start))
		require.Equal(t, []string{"evt0", "evt1"}, shop.IDs())

		shop.Status(200)
		r.Start()
		r.Pass(0)
		require.ElementsMatch(t, []string{"evt0", "evt1", "evt1", "evt2"}, shop.IDs())
		require.Equal(t, 3, r.Count("shop", storage.Delivered))
		require.Equal(t, 1, r.Delivery(ids[1]).Tries, "being cut off is not the target's failure")
	})
}

func TestOperatorsMeetAnAttemptInFlight(t *testing.T) {
	t.Parallel()
	discard := func(t *testing.T, r *rig.Rig, id storage.ID) {
		_, err := r.Control.Discard(t.Context(), r.Event(id), "", "test")
		require.NoError(t, err)
	}
	replay := func(_ *testing.T, r *rig.Rig, id storage.ID) { r.Replay(id, control.Replay{NewKey: true}) }
	for name, c := range map[string]struct {
		act    func(*testing.T, *rig.Rig, storage.ID)
		status int
		want   storage.Status
		keys   int
	}{
		"discard and success": {discard, 200, storage.Delivered, 1},
		"discard and failure": {discard, 500, storage.Discarded, 1},
		"discard and refusal": {discard, 410, storage.Discarded, 1},
		"replay and success":  {replay, 200, storage.Delivered, 2},
		"replay and failure":  {replay, 500, storage.Delivered, 2},
		"replay and refusal":  {replay, 410, storage.Delivered, 2},
	} {
		t.Run(name, func(t *testing.T) {
			rig.Run(t, rig.Shop(""), func(t *testing.T, r *rig.Rig) {
				shop := r.Target("shop")
				shop.Slow(time.Second, c.status)
				id := r.Send("evt")
				r.Pass(0)
				shop.Status(200)
				c.act(t, r, id)
				r.Pass(10 * time.Second)

				hits := shop.Hits()
				require.Equal(t, c.want, r.Delivery(id).Status)
				require.Len(t, hits, c.keys)
				require.Len(t, r.Delivery(id).Attempts, c.keys)
				require.Equal(t, r.Delivery(id).Key, hits[c.keys-1].Key())
				require.Equal(t, 1, shop.MostAtOnce())
			})
		})
	}
}
