package badger_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/badger"
	"github.com/hookonce/hookonce/storage/storagetest"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	storagetest.Run(t, func(t *testing.T) func() storage.Store {
		dir := t.TempDir()
		return func() storage.Store {
			store, err := badger.Open(badger.Options{Dir: dir})
			require.NoError(t, err)
			return store
		}
	})
}
