package postgres

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/require"
)

func open(t testing.TB, url string) *Store {
	t.Helper()
	store, err := Open(t.Context(), Options{URL: url, Log: slog.New(slog.NewTextHandler(t.Output(), nil))})
	require.NoError(t, err)
	t.Cleanup(func() { store.Close() })
	return store
}
