package web

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers/legacy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/web/api"
)

func TestTheOpenAPIFileMatchesTheRoutesAndTheirReplies(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	spec, err := openapi3.NewLoader().LoadFromData([]byte(r.call(http.MethodGet, "/api/openapi.yaml", "").body))
	require.NoError(t, err)
	router, err := legacy.NewRouter(spec) // which validates the file
	require.NoError(t, err)

	succeeded := map[string]bool{}
	check := func(line, body string) {
		t.Helper()
		method, path, _ := strings.Cut(line, " ")
		request := httptest.NewRequest(method, path, strings.NewReader(body))
		request.Header.Set("Content-Type", "application/json")
		route, parameters, err := router.FindRoute(request)
		require.NoError(t, err, line)
		input := &openapi3filter.RequestValidationInput{Request: request, Route: route, PathParams: parameters,
			Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc}}
		assert.NoError(t, openapi3filter.ValidateRequest(t.Context(), input), line)

		got := r.call(method, path, body)
		output := &openapi3filter.ResponseValidationInput{RequestValidationInput: input, Status: got.status, Header: got.header}
		assert.NoError(t, openapi3filter.ValidateResponse(t.Context(), output.SetBodyBytes([]byte(got.body))), line)
		assert.NotContains(t, got.body, "private-", "%s shows a target's path or query", line)
		assert.NotContains(t, got.body, "-source-secret", line)
		if got.status < http.StatusMultipleChoices {
			succeeded[method+" "+route.Path] = true
		}
	}
	lists := func() {
		for _, path := range []string{"events", "jobs", "sources", "targets", "rejections", "activity", "backup", "openapi.yaml"} {
			check("GET /api/"+path, "")
		}
	}

	lists()
	r.invoice("evt", storage.Dead)
	r.receive("shop", webhook("evt", "invoice.paid", "differs"))
	r.receive("shop", webhook("unrouted", "ping", ""))
	r.refuse(webhook("refused", "ping", ""))
	r.awaitRejections(1)
	job := r.bulk("/api/discards", `{"status": "dead"}`).ID.String()
	event := read[api.EventDetail](r, http.MethodGet, "/api/events/evt", "")
	const filter = `{"source": "shop", "type": "invoice.*", "target": "billing", "status": "dead", "since": "2d", "until": "0s", "q": "evt"`
	for _, step := range [][2]string{
		{"POST /api/targets/billing/pause"},
		{"POST /api/events/evt/replay?source=shop", `{"target": "billing", "new_key": true}`},
		{"GET /api/events?source=shop&type=*&target=billing&status=pending&since=1h&until=0s&q=invoice&limit=1&cursor=7ZZZZZZZZZZZZZZZZZZZZZZZZZ"},
		{"GET /api/events/evt"}, {"GET /api/events/unrouted"}, {"GET /api/events/nothing"},
		{"GET /api/events/evt/body"}, {"GET /api/events/evt/copies/" + event.Copies[0].ID.String() + "/body"},
		{"GET /api/targets"}, {"GET /api/activity?span=day"}, {"GET /metrics"},
		{"POST /api/events/evt/discard", `{"target": "billing"}`},
		{"POST /api/targets/billing/resume"},
		{"POST /api/replays", filter + `, "new_key": true, "to": "billing", "dry_run": true}`},
		{"POST /api/discards", filter + "}"},
		{"POST /api/erasures", `{"source": "vault", "dry_run": true}`},
		{"GET /api/jobs/" + job}, {"POST /api/jobs/" + job + "/cancel"},
		{"POST /api/sources/vault/reverify"},
		{"POST /api/events/unrouted/erase"},
	} {
		check(step[0], step[1])
	}
	lists()

	var served, described []string
	for _, route := range routesOf(t, r) {
		if strings.HasPrefix(route.Path, "/api/") || route.Path == "/metrics" {
			served = append(served, route.Method+" "+regexp.MustCompile(`:(\w+)`).ReplaceAllString(route.Path, "{$1}"))
		}
	}
	for path, item := range spec.Paths.Map() {
		for method := range item.Operations() {
			described = append(described, method+" "+path)
		}
	}
	assert.ElementsMatch(t, served, described)
	assert.ElementsMatch(t, served, slices.Collect(maps.Keys(succeeded)), "each route must have been tried")
}
