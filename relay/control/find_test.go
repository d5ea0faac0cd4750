package control_test

import (
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/relay/internal/rig"
	"github.com/hookonce/hookonce/storage"
)

const twoSources = `sources: {stripe: {provider: stripe, secret: whsec_a}, other: {provider: stripe, secret: whsec_b}}
targets: {shop: {url: "http://shop", sources: stripe}}`

// requireMistake checks that an error is the operator's, and what it says.
func requireMistake(t *testing.T, err error, fault control.Fault, text string) {
	t.Helper()
	mistake, ok := errors.AsType[*control.Error](err)
	require.True(t, ok, "got %v", err)
	require.Equal(t, fault, mistake.Fault)
	require.Contains(t, mistake.Message, text)
}

func TestFindByEitherID(t *testing.T) {
	rig.Run(t, twoSources, func(t *testing.T, r *rig.Rig) {
		find := func(id, source string) storage.ID {
			event, err := r.Control.Find(t.Context(), id, source)
			require.NoError(t, err)
			return event.ID
		}
		id := r.Send("evt_1")
		for _, name := range []string{"evt_1", " evt_1\n", id.String(), strings.ToLower(id.String())} {
			require.Equal(t, id, find(name, ""))
		}
		lookalike := storage.NewID(time.Now()).String()
		require.Equal(t, r.Send(lookalike), find(lookalike, ""))
		_, err := r.Control.Find(t.Context(), "evt_2", "")
		requireMistake(t, err, control.NotFound, "no event")

		twin := r.Accept(rig.Webhook{ID: "evt_1", Source: "other"})
		_, err = r.Control.Find(t.Context(), "evt_1", "")
		requireMistake(t, err, control.Conflict, fmt.Sprintf("other (%s), stripe (%s)", twin, id))
		require.Equal(t, twin, find("evt_1", "other"))
		require.Equal(t, id, find(id.String(), ""))
	})
}

func list(t *testing.T, r *rig.Rig, selection control.Selection) (ids []string) {
	t.Helper()
	for after := (storage.ID{}); ; {
		page, err := r.Control.List(t.Context(), selection, after, 2)
		require.NoError(t, err)
		require.LessOrEqual(t, len(page.Events), 2)
		for _, event := range page.Events {
			ids = append(ids, event.ProviderID)
		}
		if after = page.Next; after.IsZero() {
			return ids
		}
	}
}

func TestListAndSearch(t *testing.T) {
	rig.Run(t, twoSources, func(t *testing.T, r *rig.Rig) {
		var packed strings.Builder
		writer := gzip.NewWriter(&packed)
		_, err := io.WriteString(writer, strings.Repeat("zoë ", 100))
		require.NoError(t, errors.Join(err, writer.Close()))
		for _, w := range []rig.Webhook{
			{ID: "evt_1", Body: "Zoë"},
			{ID: "evt_10", Body: "about evt_1"},
			{ID: "evt_2", Body: packed.String(), Header: http.Header{"Content-Encoding": {"gzip"}}},
			{ID: "evt_3", Body: "ZOË", Source: "other"},
			{ID: "evt_4", Body: "zoë", Damaged: true},
		} {
			r.Accept(w)
			r.Pass(time.Millisecond)
		}
		all := []string{"evt_4", "evt_3", "evt_2", "evt_10", "evt_1"}
		require.Equal(t, all, list(t, r, control.Selection{}))
		require.Equal(t, all, list(t, r, control.Selection{Text: "EVT_"}))
		require.Equal(t, []string{"evt_3", "evt_2", "evt_1"}, list(t, r, control.Selection{Text: "zoË"}))
		require.Equal(t, []string{"evt_3"}, list(t, r, control.Selection{Text: "zoë", Filter: storage.Filter{Status: storage.Unrouted}}))
		require.Equal(t, []string{"evt_1"}, list(t, r, control.Selection{Text: "evt_1"}))
		require.Empty(t, list(t, r, control.Selection{Text: "evt_1", Filter: storage.Filter{Source: "other"}}))

		_, err = r.Control.List(t.Context(), control.Selection{Filter: storage.Filter{Status: "failed"}}, storage.ID{}, 1)
		requireMistake(t, err, control.Invalid, "not a status")
		_, err = r.Control.List(t.Context(), control.Selection{}, storage.ID{}, 0)
		requireMistake(t, err, control.Invalid, "limit")
	})
}

// slowBodies takes its time over bodies.
type slowBodies struct {
	storage.Store
	delay time.Duration
}

func (s slowBodies) Payloads(ctx context.Context, ids ...storage.ID) ([]storage.Sealed, error) {
	time.Sleep(s.delay)
	return s.Store.Payloads(ctx, ids...)
}

func TestASlowSearchGoesOnFromWhereItGot(t *testing.T) {
	rig.Run(t, "", func(t *testing.T, r *rig.Rig) {
		r.Wrap = func(store storage.Store) storage.Store { return slowBodies{store, time.Second} }
		r.Restart()
		r.SendMany("needle", 1)
		r.SendMany("hay", 3)
		page, err := r.Control.List(t.Context(), control.Selection{Text: "needle"}, storage.ID{}, 10)
		require.NoError(t, err)
		require.Empty(t, page.Events)
		require.NotZero(t, page.Next)
		require.Equal(t, []string{"needle0"}, list(t, r, control.Selection{Text: "needle"}))
	})
}
