package api

import (
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTimesAreAgesDatesOrRFC3339(t *testing.T) {
	t.Parallel()
	now := time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"90m": "2026-03-10T10:30:00Z", " 2H ": "2026-03-10T10:00:00Z", "3d": "2026-03-07T12:00:00Z",
		"1d12h": "2026-03-09T00:00:00Z", "0.5d": "2026-03-10T00:00:00Z", "2026-01-31": "2026-01-31T00:00:00Z",
		"2026-01-31T09:30": "2026-01-31T09:30:00Z", "2026-01-31T09:30:00+02:00": "2026-01-31T07:30:00Z",
		"2026-01-31T09:30:00 02:00": "2026-01-31T07:30:00Z",
	} {
		selection, err := ParseSelection(url.Values{"until": {text}}, now)
		require.NoError(t, err, text)
		assert.Equal(t, want, selection.Until.Format(time.RFC3339), text)
	}
	for _, text := range []string{"2026", "7", "d", "-2h", "2w", "1d5", "yesterday", "0001-01-01", "999999d", "99999d999999h", "2026-13-01"} {
		_, err := ParseSelection(url.Values{"until": {text}}, now)
		assert.ErrorContains(t, err, "is not a time", text)
	}
	_, err := ParseSelection(url.Values{"since": {"1h"}, "until": {"2h"}}, now)
	assert.ErrorContains(t, err, "later than")
}
