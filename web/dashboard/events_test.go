package dashboard_test

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/storagetest"
)

func TestAnEmptyStoreSaysWhatToDoNext(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	text := s.open("").text()
	require.Contains(t, text, "https://hooks.example.com/hooks/stripe")
	require.Contains(t, text, "hookonce send shop")

	s.add(arrival("evt_1", "billing"))
	require.NotContains(t, s.open("").text(), "hookonce send")
}

func TestFiltersNarrowTheList(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(storagetest.NewArrival("shop", "old", time.Now().Add(-3*time.Hour), "billing"))
	s.add(dead("dead"))
	customer := storagetest.WithBody(arrival("customer", "crm"), []byte(`{"name":"Zoë Quill"}`))
	customer.Event.Type = "customer.created"
	s.add(customer)

	for query, want := range map[string][]string{
		"":                             {"customer", "dead", "old"},
		"source=&status=&q=&cursor=":   {"customer", "dead", "old"},
		"source=shop":                  {"old"},
		"type=customer.*":              {"customer"},
		"target=billing&status=dead":   {"dead"},
		"since=1h":                     {"customer", "dead"},
		"until=1h":                     {"old"},
		"q=" + url.QueryEscape("ZOË "): {"customer"},
		"status=delivered":             nil,
	} {
		require.Equal(t, want, s.open("?"+query).listed(), query)
	}
	require.Contains(t, s.open("?target=billing").text(), "all 2 dead 1 pending 1 delivered 0")
	require.Contains(t, s.open("?target=billing").all(`href="([^"]*)"`), base+"?status=dead&target=billing")
}

func TestAWrongFilterIsExplainedBesideTheForm(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for query, want := range map[string]string{"since=soon": `"soon" is not a time`, "status=lost": `"lost" is not a status`, "cursor=x": "cursor is damaged"} {
		p := s.get("?"+query, http.StatusBadRequest)
		require.Contains(t, p.text(), want)
		require.Contains(t, p.html, `name="since"`)
	}
}

func TestPagingReachesEveryEventOnceAndKeepsTheFilter(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(arrival("other", "crm"))
	var want []string
	for i := range 60 {
		want = append([]string{fmt.Sprint("evt_", i)}, want...)
		s.add(arrival(want[0], "billing"))
	}
	first := s.open("?target=billing")
	second := s.open(first.all(`rel="next" href="([^"]*)"`)[0])
	require.Equal(t, want, append(first.listed(), second.listed()...))
	require.NotContains(t, second.html, `rel="next"`)
}

func TestAnExactIDLeadsStraightToItsEvent(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	event := arrival("a/b 100%", "billing")
	path := s.add(event)
	for _, id := range []string{" a/b 100% ", event.Event.ID.String()} {
		require.Equal(t, base+path, s.get("?status=dead&q="+url.QueryEscape(id), http.StatusSeeOther).header.Get("Location"))
	}
	require.Contains(t, s.open("events/"+url.PathEscape("a/b 100%")).text(), event.Event.ID.String())

	s.add(storagetest.NewArrival("shop", "a/b 100%", time.Now(), "billing"))
	choice := s.get("events/"+url.PathEscape("a/b 100%"), http.StatusSeeOther)
	require.Len(t, s.open(choice.header.Get("Location")).listed(), 2)
}

func TestASearchTellsAnErasedEventFromOneThatNeverCame(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	erased := arrival("evt_gone", "billing")
	s.add(erased)
	require.NoError(t, s.control.Erase(t.Context(), erased.Event, "test"))

	require.Contains(t, s.open("?q=evt_gone").text(), "was received, but has since expired or been erased")
	require.Contains(t, s.open("?q=evt_never").text(), `no event has the ID "evt_never"`)
	require.Contains(t, s.get("events/evt_never", http.StatusNotFound).text(), `no event has the ID "evt_never"`)
}

// slowBodies takes longer over bodies than one page of a search may.
type slowBodies struct{ storage.Store }

func (s slowBodies) Payloads(ctx context.Context, ids ...storage.ID) ([]storage.Sealed, error) {
	time.Sleep(time.Second)
	return s.Store.Payloads(ctx, ids...)
}

func TestASearchThatRunsOutOfTimeSaysHowFarItGotAndGoesOn(t *testing.T) {
	t.Parallel()
	s := newSiteOver(t, func(store storage.Store) storage.Store { return slowBodies{store} })
	noon := time.Date(2026, time.March, 4, 12, 0, 0, 0, time.UTC)
	s.add(storagetest.WithBody(storagetest.NewArrival("stripe", "old", noon.Add(-time.Hour)), []byte("needle")))
	s.add(storagetest.NewArrival("stripe", "new", noon))

	first := s.open("?q=needle")
	require.Regexp(t, "No match yet.*Searched back to Mar 4, 12:00:00 UTC so far. Keep searching", first.text())
	require.Equal(t, []string{"old"}, s.open(first.all(`rel="next" href="([^"]*)"`)[0]).listed())
}

func TestAPollLeavesOutWhatIsCostly(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	path := s.add(storagetest.WithBody(arrival("evt_1", "billing"), []byte("needle")))
	poll := func(path string) page { return s.fetch(path, http.Header{"Hookonce-Live": {"1"}}) }

	require.Equal(t, []string{"evt_1"}, poll("").listed())
	require.NotContains(t, poll("?q=needle").html, `id="results"`)
	require.Contains(t, poll(path).html, `id="deliveries"`)
	require.NotContains(t, poll(path).html, "needle")
}

func TestBulkActionsNeedAFilterAndLeaveLaterEventsAlone(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.add(dead("shown"))
	require.NotContains(t, s.open("").text(), "all that match")

	order := control.Order{Verb: control.VerbReplay}
	require.NoError(t, json.Unmarshal([]byte(s.open("?status=dead").all(`data-selection="([^"]*)"`)[0]), &order.Selection))
	s.add(storagetest.NewArrival("stripe", "pending", time.Now().Add(-time.Second), "billing"))
	s.add(dead("later"))
	tally, err := s.control.DryRun(t.Context(), order)
	require.NoError(t, err)
	require.EqualValues(t, 1, tally.Events)

	job, err := s.control.Start(t.Context(), order, "test")
	require.NoError(t, err)
	require.Equal(t, []string{job.ID.String()}, s.open("").all(`data-do="cancel" data-job="([^"]*)"`))
}

func TestTheBannerAndChartShowWhatHappened(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	require.NotContains(t, s.open("").html, "Needs attention")

	s.add(dead("evt_1"))
	s.meter.Received("stripe", false, 0)
	s.meter.Received("stripe", true, 0)
	s.meter.Received("stripe", true, 0)
	s.meter.Refused("stripe", provider.Mismatch)
	for _, path := range []string{"", "?chart=day"} {
		p := s.open(path)
		require.Contains(t, p.text(), "received 1repeated 2refused 1failed attempts 0")
		require.Subset(t, p.all(`<rect class="(\w+)"`), []string{"received", "repeated", "refused"})
		require.Equal(t, []string{base + "?target=billing&status=" + string(storage.Dead)}, p.all(`href="([^"]*)">Show dead`))
	}
}

func TestAssetsAreKeptOnlyUnderTheirChecksum(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	links := s.open("").all(`"(/ops/assets/[^"]*)"`)
	require.NotEmpty(t, links)
	for _, link := range links {
		require.Contains(t, s.open(link).header.Get("Cache-Control"), "immutable")
	}
	require.Equal(t, "no-store", s.open("assets/older/dashboard.css").header.Get("Cache-Control"))
}
