package relay_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/relay/internal/rig"
	"github.com/hookonce/hookonce/storage"
)

func TestInflatedBodiesCountAgainstALanesMemoryOnlyWhileHeld(t *testing.T) {
	t.Parallel()
	const events = 18
	w := rig.Webhook{Body: gzipped(t, `"`+strings.Repeat("a", 4<<20)+`"`), Header: http.Header{"Content-Encoding": {"gzip"}}}
	for keys, atOnce := range map[string]int{"": events, "transform: body": 17} {
		t.Run(keys, func(t *testing.T) {
			rig.Run(t, rig.Shop(keys), func(t *testing.T, r *rig.Rig) {
				r.Target("shop").Slow(time.Second, 200)
				for range events {
					r.Accept(w)
				}
				r.Pass(5 * time.Second)
				require.Equal(t, events, r.Count("shop", storage.Delivered))
				require.Equal(t, atOnce, r.Target("shop").MostAtOnce())
			})
		})
	}
}
