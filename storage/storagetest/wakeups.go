package storagetest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
)

// wakes requires that an action wakes a listener that has just found nothing
// due for the target.
func (f *fixture) wakes(target string, action func()) {
	f.t.Helper()
	wakeups := f.Wakeups(target)
	for len(wakeups) > 0 {
		<-wakeups
	}
	claim := dueBy(100)
	claim.Target = target
	f.leases(claim)
	action()
	select {
	case <-wakeups:
	case <-time.After(patience):
		require.Fail(f.t, "no wakeup came for "+target)
	}
}

func testWakeups(s suite) {
	s.run("a new event wakes each of its targets", func(_ *testing.T, f *fixture) {
		f.wakes(billing, func() {
			f.wakes(mail, func() { f.add(NewArrival(stripe, "", at(1), billing, mail)) })
		})
	})

	s.run("a replay wakes its target", func(_ *testing.T, f *fixture) {
		id := f.queue(1, "")
		f.edit(id, finish(storage.Dead))
		f.wakes(billing, func() { f.edit(id, replay(2, "")) })
		f.wakes(mail, func() { f.edit(id, replayTo(mail, 3, "k")) })
	})

	s.run("a delivery that is brought forward wakes its target", func(_ *testing.T, f *fixture) {
		id := f.queue(5000, "")
		f.wakes(billing, func() { f.edit(id, retry(1)) })
	})

	for name, apply := range map[string]edit{"no change": nil, "a retry": retry(5000)} {
		s.run("a lease that ends with "+name+" wakes its target", func(_ *testing.T, f *fixture) {
			leases := f.leases(everything(), f.queue(1, ""))
			f.wakes(billing, func() { f.settle(apply, leases...) })
		})
	}

	for name, exit := range exits() {
		s.run("a key whose head is "+name+" wakes its target", func(_ *testing.T, f *fixture) {
			head := f.queue(5000, "k")
			f.queue(1, "k")
			f.wakes(billing, func() { f.edit(head, exit) })
		})

		s.run("the end of a lease whose delivery was "+name+" wakes its target", func(_ *testing.T, f *fixture) {
			head := f.queue(1, "k")
			f.queue(2, "k")
			leases := f.leases(everything(), head)
			f.edit(head, exit)
			f.wakes(billing, func() { f.settle(nil, leases...) })
		})
	}
}
