package storagetest

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
)

func (f *fixture) forget(beforeMS, limit int) int {
	f.t.Helper()
	forgotten, err := f.Forget(f.ctx, at(beforeMS), limit)
	require.NoError(f.t, err)
	require.LessOrEqual(f.t, forgotten, limit)
	return forgotten
}

func testForget(s suite) {
	s.run("a forgotten event is new again", func(t *testing.T, f *fixture) {
		f.edit(f.add(copyOf(10, "same")), expire)
		require.Zero(t, f.forget(10, plenty))
		require.Len(t, f.find("evt_1"), 1)
		require.Equal(t, 1, f.forget(11, plenty))
		f.reopen()
		require.Empty(t, f.find("evt_1"))
		f.add(copyOf(20, "same"))
	})

	s.run("a record never goes before its event", func(t *testing.T, f *fixture) {
		id := f.add(copyOf(1, "same"))
		f.edit(id, finish(storage.Delivered))
		require.Zero(t, f.forget(horizon, plenty))
		require.Len(t, f.find("evt_1"), 1)
		f.edit(id, erase)
		require.Equal(t, 1, f.forget(horizon, plenty))
	})

	s.run("the same identity in another source stays", func(t *testing.T, f *fixture) {
		other := NewArrival(github, "evt_1", at(1))
		f.add(other)
		f.edit(f.add(copyOf(2, "same")), expire)
		require.Equal(t, 1, f.forget(horizon, plenty))
		require.Equal(t, []storage.Seen{other.Seen()}, f.find("evt_1"))
	})

	s.run("the limit is filled past events that still exist", func(t *testing.T, f *fixture) {
		ids := f.addMany(75, func(i int) *storage.Arrival { return NewArrival(stripe, fmt.Sprint(i), at(i)) })
		f.update(changes(expire, ids[50:])...)
		require.Equal(t, []int{10, 10, 5, 0}, []int{f.forget(horizon, 10), f.forget(horizon, 10), f.forget(horizon, 10), f.forget(horizon, 10)})
		for i := range ids {
			require.Equal(t, i < 50, len(f.find(fmt.Sprint(i))) == 1, "event %d", i)
		}
	})

	s.run("a record stays that was taken over after its event went", func(t *testing.T, f *fixture) {
		f.edit(f.add(windowed(0)), expire)
		heir := windowed(5000)
		f.add(heir)
		f.forget(horizon, plenty)
		require.Equal(t, []storage.Seen{heir.Seen()}, f.find("evt_1"))
	})

	s.run("a record stays that was taken over before its event went", func(t *testing.T, f *fixture) {
		first, heir := f.add(windowed(0)), windowed(5000)
		f.add(heir)
		f.edit(first, expire)
		f.forget(horizon, plenty)
		require.Equal(t, []storage.Seen{heir.Seen()}, f.find("evt_1"))
	})

	s.run("a record that was taken over ages with its new event", func(t *testing.T, f *fixture) {
		f.update(changes(expire, []storage.ID{f.add(windowed(0)), f.add(windowed(5000))})...)
		f.forget(5000, plenty)
		require.Len(t, f.find("evt_1"), 1)
		f.forget(5001, plenty)
		require.Empty(t, f.find("evt_1"))
	})
}
