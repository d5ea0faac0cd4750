package storage_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
)

func noon() time.Time { return time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC) }

func TestIDsSortByTimeEvenWithinAMillisecond(t *testing.T) {
	t.Parallel()
	for _, step := range []time.Duration{16, 777, time.Millisecond, 100 * time.Hour} {
		at := noon().Add(-500 * step)
		for range 1000 {
			earlier, bound, later := storage.NewID(at), storage.FirstID(at.Add(step)), storage.NewID(at.Add(step))
			require.Negative(t, earlier.Compare(bound))
			require.Negative(t, bound.Compare(later))
			require.Less(t, earlier.String(), later.String())
			require.Equal(t, at.Truncate(time.Millisecond), earlier.Time())
			at = at.Add(step)
		}
	}
}

func TestIDsOfOneInstantDiffer(t *testing.T) {
	t.Parallel()
	ids := map[storage.ID]bool{}
	for range 10_000 {
		ids[storage.NewID(noon())] = true
	}
	require.Len(t, ids, 10_000)
}

func TestFirstIDClampsTimesThatAnIDCannotHold(t *testing.T) {
	t.Parallel()
	require.True(t, storage.FirstID(time.Time{}).IsZero())
	require.True(t, storage.FirstID(time.Unix(-1, 0)).IsZero())
	require.Positive(t, storage.FirstID(noon().AddDate(20_000, 0, 0)).Compare(storage.NewID(noon().AddDate(8000, 0, 0))))
}

func TestAnIDReadsBackFromText(t *testing.T) {
	t.Parallel()
	id := storage.NewID(noon())
	parsed, err := storage.ParseID(strings.ToLower(id.String()))
	require.NoError(t, err)
	require.Equal(t, id, parsed)

	encoded, err := json.Marshal(id)
	require.NoError(t, err)
	require.Equal(t, `"`+id.String()+`"`, string(encoded))
	var decoded storage.ID
	require.NoError(t, json.Unmarshal(encoded, &decoded))
	require.Equal(t, id, decoded)

	for _, text := range []string{"", "evt_1", id.String()[1:], id.String() + "0", "evt_" + id.String()[4:], strings.Repeat("Z", 26)} {
		_, err := storage.ParseID(text)
		require.Error(t, err, "%q", text)
	}
}
