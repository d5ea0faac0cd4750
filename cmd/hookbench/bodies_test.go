package main

import (
	"encoding/json"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGeneratedBodiesAreRepeatableJSONOfTheSizeAsked(t *testing.T) {
	t.Parallel()
	for _, size := range []int{200, 2000, 25_000, 1_000_000} {
		bodies := invoiceBodies(size, 200, 1024)
		body := bodies(nil, 5)
		assert.Len(t, body, size)
		assert.True(t, json.Valid(body), "size %d", size)
		assert.Equal(t, body, bodies(nil, 5))
		assert.NotEqual(t, body[:35], bodies(nil, 6)[:35], "the IDs differ")
	}
}

func TestGeneratedBodiesAreNeitherFillerNorNoise(t *testing.T) {
	t.Parallel()
	encoder, err := zstd.NewWriter(nil)
	require.NoError(t, err)
	body := invoiceBodies(2000, 1, 1024)(nil, 0)
	assert.InDelta(t, 0.5, float64(len(encoder.EncodeAll(body, nil)))/float64(len(body)), 0.15)
}
