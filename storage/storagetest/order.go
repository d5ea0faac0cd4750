package storagetest

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
)

// line queues three deliveries under the key k.
func (f *fixture) line() (first, second, third storage.ID) {
	f.t.Helper()
	return f.queue(1, "k"), f.queue(2, "k"), f.queue(3, "k")
}

func testOrder(s suite) {
	s.run("a key's deliveries go one by one as queued, whatever their IDs and times", func(_ *testing.T, f *fixture) {
		f.inTurn(f.queue(30, "k"), f.queue(10, "k"), f.queue(40, "k"), f.queue(20, "k"))
		f.inTurn(f.queue(2, "k"), f.queue(1, "k"))
	})

	s.run("a stuck key blocks only itself", func(_ *testing.T, f *fixture) {
		first, second, third := f.line()
		f.settle(retry(5000), f.leases(everything(), first)...)
		free := []storage.ID{f.queue(4, "other"), f.queue(5, ""), f.queue(6, "")}
		f.settle(finish(storage.Delivered), f.leases(dueBy(100), free...)...)
		f.comesBackBy(f.claim(dueBy(100)), 5000)
		f.inTurn(first, second, third)
	})

	s.run("a long line takes none of the limit", func(_ *testing.T, f *fixture) {
		head := f.queue(0, "k")
		f.addMany(500, func(i int) *storage.Arrival { return queued(1+i, "k") })
		f.leases(upTo(2), head, f.queue(1000, "other"))
	})

	s.run("the next in line waits until it is due", func(_ *testing.T, f *fixture) {
		first, second := f.queue(1, "k"), f.queue(2, "k")
		f.edit(second, retry(50))
		f.settle(finish(storage.Delivered), f.leases(everything(), first)...)
		f.leases(dueBy(49))
		f.leases(dueBy(50), second)
	})

	s.run("each target has its own lines", func(_ *testing.T, f *fixture) {
		first, second, third := f.line()
		f.edit(second, replayTo(mail, 4, "k"))
		f.edit(first, replayTo(mail, 5, "k"))
		f.leases(forTarget(mail), second)
		f.inTurn(first, second, third)
	})

	s.run("a line runs across sources", func(_ *testing.T, f *fixture) {
		head := queued(1, "k")
		head.Event.Source = github
		first, second := f.add(head), f.queue(2, "k")
		f.leases(fromSources(stripe))
		f.inTurn(first, second)
	})

	for name, exit := range exits() {
		s.run("a head that is "+name+" releases its key", func(_ *testing.T, f *fixture) {
			first, second, third := f.line()
			f.edit(first, exit)
			f.settle(exit, f.leases(everything(), second)...)
			f.inTurn(third)
		})

		s.run("a line closes up behind one that is "+name, func(_ *testing.T, f *fixture) {
			first, second, third := f.line()
			f.edit(second, exit)
			f.edit(f.queue(4, "k"), exit)
			f.inTurn(first, third, f.queue(5, "k"))
		})

		s.run("a head that is "+name+" holds its key until its lease ends", func(_ *testing.T, f *fixture) {
			first, second, third := f.line()
			leases := f.leases(everything(), first)
			f.edit(first, exit)
			f.leases(everything())
			f.update(changes(exit, []storage.ID{second, third})...)
			newcomer := f.queue(4, "k")
			f.leases(everything())
			f.settle(nil, leases...)
			f.inTurn(newcomer)
		})
	}

	s.run("a replay joins the back", func(_ *testing.T, f *fixture) {
		first, second, third := f.line()
		fourth := f.queue(4, "k")
		f.edit(first, finish(storage.Delivered))
		f.update(changes(replay(0, "k"), []storage.ID{third, first, second})...)
		f.inTurn(fourth, third, first, second, f.queue(5, "k"))
	})

	s.run("a replayed head holds its key until its lease ends", func(_ *testing.T, f *fixture) {
		first, second, third := f.line()
		leases := f.leases(everything(), first)
		f.edit(first, replay(4, "k"))
		f.leases(everything())
		f.settle(nil, leases...)
		f.inTurn(second, third, first)
	})

	s.run("a replay may change the key", func(_ *testing.T, f *fixture) {
		first, second, third := f.line()
		other, loose := f.queue(4, "other"), f.queue(5, "")
		f.edit(first, replay(6, "other"))
		f.edit(third, replay(7, ""))
		f.edit(loose, replay(8, "k"))
		f.settle(finish(storage.Delivered), f.leases(everything(), second, other, third)...)
		f.leases(everything(), first, loose)
	})

	s.run("a line keeps its order across restarts", func(_ *testing.T, f *fixture) {
		first, second, third := f.line()
		f.edit(first, replay(0, "k"))
		f.leases(everything(), second)
		f.reopen()
		fourth := f.queue(0, "k")
		f.edit(third, replay(0, "k"))
		f.reopen()
		f.inTurn(second, first, fourth, third)
	})

	s.run("workers side by side keep each key's order through failures", func(t *testing.T, f *fixture) {
		const keys, length = 20, 8
		want, got := map[string][]storage.ID{}, map[string][]storage.ID{}
		for place := range length {
			for key, id := range f.addMany(keys, func(key int) *storage.Arrival { return queued(length-place, fmt.Sprint(key)) }) {
				want[fmt.Sprint(key)] = append(want[fmt.Sprint(key)], id, id)
			}
		}
		var mu sync.Mutex
		f.work(2*keys*length, func(lease *storage.Lease) edit {
			mu.Lock()
			defer mu.Unlock()
			delivery := lease.Delivery()
			got[delivery.OrderKey] = append(got[delivery.OrderKey], lease.Event.ID)
			if delivery.Tries == 0 {
				return retry(100)
			}
			return finish(storage.Delivered)
		})
		require.Equal(t, want, got)
	})
}

func testDeferred(s suite) {
	s.run("only a target's pending deliveries after the time are listed", func(t *testing.T, f *fixture) {
		f.queue(10, "")
		want := []storage.ID{f.queue(11, ""), f.add(NewArrival(github, "", at(12), billing)), f.queue(13, "")}
		f.add(NewArrival(stripe, "", at(14), mail))
		f.edit(f.queue(15, ""), finish(storage.Dead))
		f.sameIDs(want, f.deferred(billing, at(10), plenty))

		some := f.deferred(billing, at(10), 2)
		require.Len(t, some, 2)
		require.Subset(t, want, some)
	})

	s.run("those that wait in a line are left out", func(_ *testing.T, f *fixture) {
		first, second, _ := f.line()
		f.sameIDs(nil, f.deferred(billing, at(1), plenty))
		f.sameIDs([]storage.ID{first}, f.deferred(billing, at(0), plenty))
		f.edit(first, finish(storage.Dead))
		f.sameIDs([]storage.ID{second}, f.deferred(billing, at(0), plenty))
	})

	s.run("a backlog can be brought forward page by page", func(t *testing.T, f *fixture) {
		ids := f.addMany(300, func(i int) *storage.Arrival { return queued(1000+i, "") })
		for range 3 {
			f.update(changes(retry(5), f.deferred(billing, at(5), 100))...)
		}
		require.Empty(t, f.deferred(billing, at(5), 100))
		require.Len(t, f.claim(dueBy(5)).Leases, len(ids))
	})
}
