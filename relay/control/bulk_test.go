package control_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/relay/internal/rig"
	"github.com/hookonce/hookonce/storage"
)

func where(filter storage.Filter) control.Selection { return control.Selection{Filter: filter} }

func everything() control.Selection { return where(storage.Filter{Source: "stripe"}) }

func numbered(i int) rig.Webhook { return rig.Webhook{ID: fmt.Sprint("evt", i), Body: "{}"} }

func start(t testing.TB, r *rig.Rig, order control.Order) control.Job {
	job, err := r.Control.Start(t.Context(), order, "test")
	require.NoError(t, err)
	return job
}

func await(t testing.TB, r *rig.Rig, job control.Job) control.Job {
	for deadline := time.Now().Add(10 * time.Minute); job.State == control.Running; {
		require.True(t, time.Now().Before(deadline), "the job does not end")
		time.Sleep(20 * time.Millisecond)
		var err error
		job, err = r.Control.Job(t.Context(), job.ID.String())
		require.NoError(t, err)
	}
	return job
}

// carryOut runs an order, and checks that its dry run changes nothing and counts the same.
func carryOut(t *testing.T, r *rig.Rig, order control.Order) control.Tally {
	t.Helper()
	r.Pass(time.Millisecond)
	before, err := r.Store.Counts(t.Context())
	require.NoError(t, err)
	predicted, err := r.Control.DryRun(t.Context(), order)
	require.NoError(t, err)
	after, err := r.Store.Counts(t.Context())
	require.NoError(t, err)
	require.Equal(t, before, after)

	job := await(t, r, start(t, r, order))
	r.Pass(0)
	require.Equal(t, control.Done, job.State)
	require.Equal(t, predicted, job.Tally)
	require.Equal(t, predicted.Events+predicted.Skipped, job.Total)
	return job.Tally
}

func TestReplayingTheDeadNeverResendsASuccess(t *testing.T) {
	rig.Run(t, `targets: {shop: {url: "http://shop"}, mail: {url: "http://mail"}}`, func(t *testing.T, r *rig.Rig) {
		r.Target("mail").Answer(func(call *rig.Call) int {
			if strings.HasSuffix(call.ID, "0") {
				return 200
			}
			return 410
		})
		r.Fill(600, numbered)
		r.Pass(0)
		r.Target("mail").Status(200)

		tally := carryOut(t, r, control.Order{Verb: control.VerbReplay, Selection: where(storage.Filter{Status: storage.Dead}), NewKey: true})
		require.Equal(t, control.Tally{Events: 540, Targets: map[string]int64{"mail": 540}}, tally)
		require.Len(t, r.Target("shop").Hits(), 600)
		require.Len(t, r.Target("mail").Hits(), 600+540)
		require.Equal(t, 600, r.Count("mail", storage.Delivered))
	})
}

func TestBulkOrdersKeepToTheirFilter(t *testing.T) {
	rig.Run(t, `targets: {shop: {url: "http://shop", order_by: source}, mail: {url: "http://mail"}}`, func(t *testing.T, r *rig.Rig) {
		r.Pause("mail", true)
		began := time.Now()
		for i := range 10 {
			r.Accept(rig.Webhook{ID: fmt.Sprint("evt", i), Type: fmt.Sprint("kind.", i%2), Body: "{}"})
			r.Pass(time.Second)
		}

		odd := storage.Filter{Target: "shop", Type: "*.1", Since: began.Add(3 * time.Second), Until: began.Add(9 * time.Second)}
		require.Equal(t, map[string]int64{"shop": 3}, carryOut(t, r, control.Order{Verb: control.VerbReplay, Selection: where(odd)}).Targets)
		require.Equal(t, []string{"evt3", "evt5", "evt7"}, r.Target("shop").IDs()[10:])

		discard := control.Order{Verb: control.VerbDiscard, Selection: where(storage.Filter{Type: "kind.0"})}
		require.Equal(t, control.Tally{Events: 5, Targets: map[string]int64{"mail": 5}}, carryOut(t, r, discard))
		require.Equal(t, control.Tally{Skipped: 5, Targets: map[string]int64{}}, carryOut(t, r, discard))
		require.Equal(t, 5, r.Count("mail", storage.Pending))
		require.Equal(t, 10, r.Count("shop", storage.Delivered))
	})
}

func TestBulkEraseByIDSparesEventsThatMentionIt(t *testing.T) {
	rig.Run(t, rig.Shop(""), func(t *testing.T, r *rig.Rig) {
		r.SendMany("evt", 12)
		erase := control.Order{Verb: control.VerbErase, Selection: control.Selection{Text: "evt1"}}
		require.Equal(t, control.Tally{Events: 1, Targets: map[string]int64{"shop": 1}}, carryOut(t, r, erase))
		require.Zero(t, carryOut(t, r, erase).Events)
		erase.Text = "VT1"
		require.EqualValues(t, 2, carryOut(t, r, erase).Events)
		require.Len(t, list(t, r, control.Selection{}), 9)
	})
}

func TestUnroutedEventsAreReplayedUnderTodaysSettings(t *testing.T) {
	rig.Run(t, "", func(t *testing.T, r *rig.Rig) {
		r.SendMany("evt", 3)
		r.Reload(rig.Shop(`when: 'id != "evt1"'`))
		tally := carryOut(t, r, control.Order{Verb: control.VerbReplay, Selection: where(storage.Filter{Status: storage.Unrouted})})
		require.Equal(t, control.Tally{Events: 2, Skipped: 1, Targets: map[string]int64{"shop": 2}}, tally)
		require.ElementsMatch(t, []string{"evt0", "evt2"}, r.Target("shop").IDs())
	})
}

func TestOrphansGoToAnotherTarget(t *testing.T) {
	rig.Run(t, `targets: {old: {url: "http://old"}, shop: {url: "http://shop", when: 'id == "evt0"'}}`, func(t *testing.T, r *rig.Rig) {
		r.Pause("old", true)
		r.SendMany("evt", 4)
		r.Pass(0)
		r.Reload(rig.Shop(""))
		order := control.Order{Verb: control.VerbReplay, Selection: where(storage.Filter{Target: "old"})}
		_, err := r.Control.DryRun(t.Context(), order)
		requireMistake(t, err, control.Conflict, "which target")

		order.To = "shop"
		require.Equal(t, control.Tally{Events: 4, Targets: map[string]int64{"shop": 3}}, carryOut(t, r, order))
		require.ElementsMatch(t, []string{"evt0", "evt1", "evt2", "evt3"}, r.Target("shop").IDs())
		require.Equal(t, 4, r.Count("old", storage.Discarded))
	})
}

func TestUnsoundOrdersAreRefused(t *testing.T) {
	rig.Run(t, rig.Shop(""), func(t *testing.T, r *rig.Rig) {
		for text, order := range map[string]control.Order{
			"replay needs a filter": {Verb: control.VerbReplay},
			"erase needs a filter":  {Verb: control.VerbErase, Selection: control.Selection{Text: " \n"}},
			"not a bulk action":     {Verb: "delete", Selection: everything()},
			"only for a replay":     {Verb: control.VerbDiscard, Selection: everything(), NewKey: true},
			"not a status":          {Verb: control.VerbReplay, Selection: where(storage.Filter{Status: "failed"})},
		} {
			_, err := r.Control.Start(t.Context(), order, "test")
			requireMistake(t, err, control.Invalid, text)
			_, err = r.Control.DryRun(t.Context(), order)
			requireMistake(t, err, control.Invalid, text)
		}
		_, err := r.Control.Job(t.Context(), "nonsense")
		requireMistake(t, err, control.NotFound, "no job")
	})
}

// BenchmarkBulkReplay times b.N dead deliveries from the order to the target: run it with -benchtime 100000x.
func BenchmarkBulkReplay(b *testing.B) {
	r := rig.New(b, rig.Shop(""))
	awaitAll := func(status storage.Status) {
		for r.Count("shop", status) < b.N {
			time.Sleep(5 * time.Millisecond)
		}
	}
	r.Target("shop").Status(410)
	r.Fill(b.N, numbered)
	awaitAll(storage.Dead)
	r.Target("shop").Status(200)

	b.ResetTimer()
	await(b, r, start(b, r, control.Order{Verb: control.VerbReplay, Selection: where(storage.Filter{Status: storage.Dead})}))
	awaitAll(storage.Delivered)
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "replayed/s")
}
