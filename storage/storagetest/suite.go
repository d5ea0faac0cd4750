// Package storagetest is the one suite that every storage engine passes, and
// a few helpers for tests that need stored events.
//
// The suite leaves room for an engine with several nodes: wakeups may be
// spurious, Claimed.Next may be earlier than needed, and deliveries that are
// due within the same millisecond may be claimed in any order.
package storagetest

import (
	"testing"

	"github.com/hookonce/hookonce/storage"
)

// Engine makes a fresh, empty place for a store. Each call of open opens that
// same place. The suite closes every store that it opens, and does so before
// it opens the next. A clean Close gives up the store's leases.
type Engine func(t *testing.T) (open func() storage.Store)

// Run tests an engine against the contract of storage.Store.
func Run(t *testing.T, engine Engine) {
	for name, group := range map[string]func(suite){
		"dedupe":   testDedupe,
		"forget":   testForget,
		"bytes":    testBytes,
		"update":   testUpdate,
		"claim":    testClaim,
		"wakeups":  testWakeups,
		"order":    testOrder,
		"deferred": testDeferred,
		"list":     testList,
		"counts":   testCounts,
		"notes":    testNotes,
		"export":   testExport,
		"import":   testImport,
		"life":     testLife,
		"model":    testModel,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			group(suite{t, engine})
		})
	}
}

type suite struct {
	t      *testing.T
	engine Engine
}

// run tests one behaviour on an empty store of its own.
func (s suite) run(behaviour string, test func(t *testing.T, f *fixture)) {
	s.t.Run(behaviour, func(t *testing.T) {
		t.Parallel()
		test(t, newFixture(t, s.engine))
	})
}
