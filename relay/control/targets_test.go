package control_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/relay/internal/rig"
)

func TestTargetsSayHowEachStands(t *testing.T) {
	const sources = "sources: {stripe: {provider: stripe, secret: whsec_a}"
	const staying = `}
targets:
  active: {url: "http://user:word@active/path?query", sources: stripe}
  busy: {url: "http://busy", sources: stripe}
  down: {url: "http://down", sources: stripe}
`
	rig.Run(t, sources+", old: {provider: stripe, secret: whsec_b}"+staying+`  paused: {url: "http://paused", sources: [stripe, old]}
  finished: {url: "http://finished", sources: stripe}
  left: {url: "http://down", sources: stripe}`, func(t *testing.T, r *rig.Rig) {
		start := time.Now()
		r.Target("down").Refuse(true)
		r.Target("busy").Answer(func(call *rig.Call) int { call.ReplyHeader.Set("Retry-After", "600"); return 429 })
		r.Pause("paused", true)
		r.SendMany("evt", 6)
		r.Accept(rig.Webhook{Source: "old"})
		r.Pass(10 * time.Second)
		r.Reload(sources + staying + `  paused: {url: "http://paused"}`)

		targets, err := r.Control.Targets(t.Context())
		require.NoError(t, err)
		var got []string
		for _, target := range targets {
			got = append(got, fmt.Sprintf("%s %s %s %v orphans:%d", target.Name, target.Host, target.State, target.Deliveries, target.Orphans))
			require.Equal(t, target.Name != "active", target.Oldest.Equal(start))
		}
		require.Equal(t, []string{
			"active http://active active map[delivered:6] orphans:0",
			"busy http://busy throttled map[pending:6] orphans:0",
			"down http://down down map[pending:6] orphans:0",
			"left  orphaned map[pending:6] orphans:6",
			"paused http://paused paused map[pending:7] orphans:1",
		}, got)
		requireMistake(t, r.Control.SetPaused(t.Context(), "left", true, "test"), control.NotFound, "no target")
	})
}
