package storage_test

import (
	"bytes"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/storagetest"
)

func TestAPayloadOpensAsItWasSealed(t *testing.T) {
	t.Parallel()
	for _, body := range [][]byte{nil, {0}, storagetest.Noise(17), storagetest.Noise(1 << 20), bytes.Repeat([]byte("ab"), 1<<19)} {
		sent := storage.Payload{Header: map[string][]string{"A": {"1", "\x00\xff"}, "B": {""}}, Query: "q=\xff", Body: body}
		got, err := sent.Seal().Open()
		require.NoError(t, err)
		require.Equal(t, sent.Header, got.Header)
		require.Equal(t, sent.Query, got.Query)
		require.True(t, bytes.Equal(body, got.Body), "a body of %d bytes changed", len(body))
	}
}

func TestSealingCompresses(t *testing.T) {
	t.Parallel()
	payload := storage.Payload{Body: bytes.Repeat([]byte(`{"amount":100},`), 1000)}
	require.Less(t, len(payload.Seal()), len(payload.Body)/10)
}

func TestAnyFlippedBitOrCutIsDamage(t *testing.T) {
	t.Parallel()
	payload := storage.Payload{Header: map[string][]string{"A": {"1"}}, Query: "q=1", Body: storagetest.Noise(200)}
	sealed := payload.Seal()
	damaged := func(sealed storage.Sealed) {
		require.ErrorIs(t, sealed.Check(), storage.ErrDamaged)
		_, err := sealed.Open()
		require.ErrorIs(t, err, storage.ErrDamaged)
	}
	for i := range sealed {
		damaged(sealed[:i])
		damaged(sealed[i+1:])
		damaged(make(storage.Sealed, i))
		for bit := range 8 {
			sealed[i] ^= 1 << bit
			damaged(sealed)
			sealed[i] ^= 1 << bit
		}
	}
	require.NoError(t, sealed.Check())
	damaged(append(sealed, 0))
}
