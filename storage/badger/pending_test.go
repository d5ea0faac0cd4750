package badger

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/hookonce/hookonce/storage"
)

func TestThePendingIndexKnowsAllOrNothing(t *testing.T) {
	t.Parallel()
	var index pendingIndex
	facet := storage.Facet{Target: "billing", Status: storage.Pending}
	move := func(n int, by int64) { index.apply(pendingMove{facet, storage.ID{byte(n >> 8), byte(n)}, by}) }

	for n := range mostPendingKnown {
		move(n, +1)
	}
	assert.Len(t, index.of(facet), mostPendingKnown)

	move(mostPendingKnown, +1)
	for n := range mostPendingKnown {
		move(n, -1)
	}
	move(1, +1)
	assert.Nil(t, index.of(facet), "it must not answer with a part")

	move(1, -1)
	move(mostPendingKnown, -1)
	move(2, +1)
	assert.Equal(t, []storage.ID{{0, 2}}, index.of(facet))
}
