package storage_test

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
)

func TestMatchType(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		pattern, eventType string
		want               bool
	}{
		{"invoice.paid", "invoice.paid", true},
		{"invoice", "invoice.paid", false},
		{"invoice.*", "invoice.payment.failed", true},
		{"invoice.*", "invoice", false},
		{"*.paid", "invoice.paid", true},
		{"*", "", true},
		{"", "invoice", false},
		{"ab*ba", "aba", false},
		{"Invoice.*", "invoice.paid", false},
		{"invoice.pai?", "invoice.paid", false},
		{strings.Repeat("*a", 100) + "b", strings.Repeat("a", 10_000), false},
	} {
		require.Equal(t, test.want, storage.MatchType(test.pattern, test.eventType), "%.20q on %.20q", test.pattern, test.eventType)
	}
}

func TestMatchTypeAgreesWithRegularExpressions(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	text := func(letters string) string {
		text := make([]byte, random.IntN(7))
		for i := range text {
			text[i] = letters[random.IntN(len(letters))]
		}
		return string(text)
	}
	for range 1000 {
		pattern := text("ab.**")
		expression := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
		for range 20 {
			eventType := text("aab.")
			require.Equal(t, expression.MatchString(eventType), storage.MatchType(pattern, eventType), "%q on %q", pattern, eventType)
		}
	}
}

func TestAFilterMatchesAndCountsAnEventOnce(t *testing.T) {
	t.Parallel()
	event := eventWith(storage.Delivered, storage.Dead, storage.Dead)
	counts := storage.Counts{}
	for _, standing := range event.Standings() {
		counts[standing.Facet] += 7
	}
	for filter, want := range map[storage.Filter]bool{
		{}:                                       true,
		{Source: "stripe", Type: "invoice.*"}:    true,
		{Source: "github"}:                       false,
		{Type: "charge.*"}:                       false,
		{Status: storage.Dead}:                   true,
		{Status: storage.Delivered}:              false,
		{Target: "a", Status: storage.Delivered}: true,
		{Target: "a", Status: storage.Dead}:      false,
		{Target: "c", Status: storage.Dead}:      true,
		{Target: "d"}:                            false,
	} {
		require.Equal(t, want, filter.Matches(event), "%+v", filter)
		require.Equal(t, map[bool]int64{true: 7}[want], counts.Events(filter), "%+v", filter)
	}
	require.True(t, storage.Filter{Status: storage.Unrouted}.Matches(eventWith()))
	require.False(t, storage.Filter{Target: "a"}.Matches(eventWith()))
}

func TestSinceIsInclusiveAndUntilExclusive(t *testing.T) {
	t.Parallel()
	event, later := eventWith(), noon().Add(time.Microsecond)
	require.True(t, storage.Filter{Since: noon(), Until: later}.Matches(event))
	require.False(t, storage.Filter{Until: noon()}.Matches(event))
	require.False(t, storage.Filter{Since: later}.Matches(event))
}

func TestACursorOnlyNarrowsTheRange(t *testing.T) {
	t.Parallel()
	filter := storage.Filter{Since: noon(), Until: noon().Add(time.Hour)}
	low, high := storage.FirstID(filter.Since), storage.FirstID(filter.Until)
	before, within, after := storage.NewID(noon().Add(-time.Minute)), storage.NewID(noon().Add(time.Minute)), storage.NewID(noon().Add(2*time.Hour))
	for query, want := range map[storage.Query]storage.Range{
		{Filter: filter}:                                   {Low: low, High: high},
		{Filter: filter, After: within}:                    {Low: low, High: within},
		{Filter: filter, After: after}:                     {Low: low, High: high},
		{Filter: filter, After: within, OldestFirst: true}: {Low: within, High: high},
		{Filter: filter, After: before, OldestFirst: true}: {Low: low, High: high},
	} {
		require.Equal(t, want, query.Range())
		require.False(t, query.Range().Contains(query.After))
	}
}
