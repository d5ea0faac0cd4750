package web

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/web/api"
)

func TestAnyProviderIDFindsItsEvent(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, id := range []string{"evt_1", "a/b", "a%2Fb", "a%252Fb", "100%", "a b", "a+b", "x/body", "gid://shop/Order/1?x#y", "ünï", ".."} {
		body := webhook(id, "ping", "")
		own := r.receive("shop", body)
		assert.Equal(t, own, read[api.EventDetail](r, http.MethodGet, "/api/events/"+url.PathEscape(id), "").ID.String(), id)
		assert.Equal(t, body, r.call(http.MethodGet, "/api/events/"+url.PathEscape(id)+"/body", "").body, id)
	}
}

func TestAnIDInTwoSourcesNeedsTheSourceNamed(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.receive("shop", webhook("twin", "ping", ""))
	want := r.receive("other", webhook("twin", "ping", ""))
	got := r.call(http.MethodPost, "/api/events/twin/erase", "")
	assert.Equal(t, http.StatusConflict, got.status)
	assert.Regexp(t, "other.*shop", got.body)
	assert.Equal(t, want, read[api.EventDetail](r, http.MethodGet, "/api/events/twin?source=other", "").ID.String())
}

func TestBodiesAndDifferingCopiesComeAsDownloads(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	first, second := webhook("evt", "ping", "<script>"), webhook("evt", "ping", "changed")
	r.receive("shop", first)
	r.receive("shop", second)
	event := read[api.EventDetail](r, http.MethodGet, "/api/events/evt", "")
	assert.Equal(t, 1, event.Duplicates)
	assert.Equal(t, []string{"application/json"}, event.Headers["Content-Type"])
	require.Len(t, event.Copies, 1)

	for path, want := range map[string]string{"/body": first, "/copies/" + event.Copies[0].ID.String() + "/body": second} {
		got := r.call(http.MethodGet, "/api/events/evt"+path, "")
		assert.Equal(t, want, got.body)
		assert.Equal(t, "application/octet-stream", got.header.Get("Content-Type"))
		assert.Contains(t, got.header.Get("Content-Disposition"), "attachment")
	}
	stranger := r.receive("shop", webhook("stranger", "ping", ""))
	assert.Equal(t, http.StatusNotFound, r.call(http.MethodGet, "/api/events/evt/copies/"+stranger+"/body", "").status)
}

func TestTheListFiltersSearchesAndPages(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.invoice("a", storage.Delivered)
	middle := r.invoice("b", storage.Dead).ReceivedAt.Add(-1000).Format("2006-01-02T15:04:05.999999999Z")
	r.receive("other", webhook("c", "ping", "Ada Lovelace"))

	for query, want := range map[string]string{
		"limit=1": "c b a", "source=shop": "b a", "type=invoice.*&limit=1": "b a", "target=billing&status=dead": "b",
		"status=Unrouted": "c", "since=1h": "c b a", "until=1h": "", "since=" + middle: "c b", "until=" + middle: "a",
		"q=ada+lovelace": "c", "q=b": "b", "source=&status=": "c b a",
	} {
		assert.Equal(t, want, strings.Join(r.list(query), " "), query)
	}
	page := read[api.EventList](r, http.MethodGet, "/api/events?q=invoice&limit=1", "")
	assert.Equal(t, page.Events[0].ID.Time().UTC(), page.SearchedTo)
}

func TestReplayKeepsTheKeyUnlessAskedAndShowsInTheHistory(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	dead := r.invoice("evt", storage.Dead)
	key := <-r.keys
	assert.Equal(t, key, dead.Deliveries[0].IdempotencyKey)
	assert.Equal(t, "no such invoice\n", dead.Deliveries[0].Attempts[0].Reply)

	assert.Equal(t, []string{"billing"}, read[api.Result](r, http.MethodPost, "/api/events/evt/replay", "").Targets)
	assert.Equal(t, key, <-r.keys)
	r.awaitStatus("evt", storage.Delivered)

	cookie := cookieOf(t, submit(t, r.admin, adminToken, ""))
	send(t, http.MethodPost, r.admin+"/api/events/evt/replay", `{"new_key": true}`, "Cookie", cookie.Name+"="+cookie.Value)
	assert.NotEqual(t, key, <-r.keys)
	event := r.awaitStatus("evt", storage.Delivered)
	assert.Len(t, event.Deliveries[0].Attempts, 3)
	require.Len(t, event.Actions, 2)
	assert.Equal(t, "API from 127.0.0.1", event.Actions[0].By)
	assert.Equal(t, "dashboard from 127.0.0.1", event.Actions[1].By)
}

func TestBadRequestsNameTheirCauseAndChangeNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	before := r.invoice("evt", storage.Dead)
	for _, c := range []struct {
		request, body string
		status        int
		says          string
	}{
		{"GET /api/events?stauts=dead", "", 400, "stauts"},
		{"GET /api/events?status=dead&status=pending", "", 400, "more than once"},
		{"GET /api/events?status=dead;source=x", "", 400, "cannot be read"},
		{"GET /api/events?status=failed", "", 400, "not a status"},
		{"GET /api/events?source=shpo", "", 400, "other, shop, vault"},
		{"GET /api/events?limit=0", "", 400, "limit"},
		{"GET /api/events?cursor=x", "", 400, "cursor"},
		{"GET /api/events/nothing", "", 404, "nothing"},
		{"GET /api/activity?span=week", "", 400, "hour or day"},
		{"GET /api/replays", "", 405, "Not Allowed"},
		{"GET /api/nothing", "", 404, "Not Found"},
		{"POST /api/events/evt/replay", `{"newkey": true}`, 400, "newkey"},
		{"POST /api/events/evt/replay", `{"new_key": "yes"}`, 400, "must be a bool"},
		{"POST /api/events/evt/replay", `{"target": "nobody"}`, 404, "billing"},
		{"POST /api/events/evt/erase", `{"dry_run": true}`, 400, "dry_run"},
		{"POST /api/events/evt/erase?dry_run=true", "", 400, "dry_run"},
		{"POST /api/erasures?dry_run=true", `{"status": "dead"}`, 400, "dry_run"},
		{"POST /api/erasures", `{"status": "dead", "sorce": "other"}`, 400, "sorce"},
		{"POST /api/erasures", `{"status": "dead"} {"source": "other"}`, 400, "one JSON object"},
		{"POST /api/erasures", `{"status": "dead", "until": "last week"}`, 400, "not a time"},
		{"POST /api/erasures", `{"status": "dead", "q": " "}`, 400, "blank"},
		{"POST /api/erasures", "", 400, "needs a filter"},
		{"POST /api/discards", `{"target": "biling"}`, 400, "billing"},
		{"POST /api/discards", `{"status": "dead", "new_key": true}`, 400, "only for a replay"},
		{"POST /api/replays", strings.Repeat(" ", largestBody+1), 413, "64 KiB"},
		{"POST /api/targets/nobody/pause", "", 404, "billing"},
		{"POST /api/sources/nobody/reverify", "", 404, "shop"},
	} {
		method, path, _ := strings.Cut(c.request, " ")
		got := r.call(method, path, c.body)
		assert.Equal(t, c.status, got.status, c.request)
		assert.Contains(t, got.body, c.says, c.request)
		assert.Equal(t, "application/problem+json", got.header.Get("Content-Type"), c.request)
	}
	assert.Equal(t, before, r.awaitStatus("evt", storage.Dead))
}
