package postgres

import (
	"testing"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/postgres/pgtest"
	"github.com/hookonce/hookonce/storage/storagetest"
)

func TestStore(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, "max_connections=500")
	storagetest.Run(t, func(t *testing.T) func() storage.Store {
		url := server.Database(t)
		return func() storage.Store { return open(t, url) }
	})
}
