package postgres

import (
	"testing"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/storagetest"
)

func TestStore(t *testing.T) {
	t.Parallel()
	server := startDatabases(t)
	storagetest.Run(t, func(t *testing.T) func() storage.Store {
		url := server.empty(t)
		return func() storage.Store { return open(t, url) }
	})
}
