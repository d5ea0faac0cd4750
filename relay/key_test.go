package relay_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/relay/internal/rig"
	"github.com/hookonce/hookonce/storage"
)

func TestKeyDerivationIsPinned(t *testing.T) {
	t.Parallel()
	id, err := storage.ParseID("01ARZ3NDEKTSV4RRFFQ69G5FAV")
	require.NoError(t, err)
	for _, c := range []struct{ source, providerID, target, want string }{
		{"stripe", "evt_1", "billing", "hk_3yjP-jVa9mloOntzutyGSUFhzwpCV1CY"},
		{"stripe", "evt_1", "shop", "hk_iKEk98brz_9q-3fFhR4cb6_DKhllRpJw"},
		{"github", "evt_1", "billing", "hk_MZyYAaHxyqeZSwtpykU8b1utP1xsAfJ1"},
		{"stripe", "", "billing", "hk_Zw0wTknHVYa1Opc-dm8rIUClci0VsdjF"},
	} {
		require.Equal(t, c.want, relay.Key(&storage.Event{ID: id, Source: c.source, ProviderID: c.providerID}, c.target))
	}
	require.Equal(t, "hk_ILY5TcR0ohgI9w_quUdGyLZoKq9JLfVu", relay.JobKey(&storage.Event{ID: id, Source: "stripe"}, "shop", "JOB"))
}

func TestKeyChangesOnlyOnRequest(t *testing.T) {
	rig.Run(t, rig.Shop(""), func(t *testing.T, r *rig.Rig) {
		shop := r.Target("shop")
		shop.Status(500)
		id := r.Send("evt_1")
		r.Pass(1500 * time.Millisecond)
		r.Restart()
		shop.Status(200)
		r.Pass(5 * time.Second)
		for _, newKey := range []bool{false, true, false, true} {
			r.Replay(id, control.Replay{NewKey: newKey})
			r.Pass(0)
		}

		var keys []string
		for i, hit := range shop.Hits() {
			require.Equal(t, strconv.Itoa(i+1), hit.Header.Get("Hookonce-Attempt"))
			require.Regexp(t, `^[A-Za-z0-9_-]{20,64}$`, hit.Key())
			keys = append(keys, hit.Key())
		}
		require.Len(t, keys, 7)
		first, second, third := "hk_iKEk98brz_9q-3fFhR4cb6_DKhllRpJw", keys[4], keys[6]
		require.Equal(t, []string{first, first, first, first, second, second, third}, keys)
		require.NotEqual(t, first, second)
		require.NotContains(t, keys[:6], third)
		require.Equal(t, third, r.Delivery(id).Key)
	})
}
