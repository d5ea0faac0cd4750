package dashboard_test

import (
	"html"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/receiver"
	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/relay/control"
	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/storage/badger"
	"github.com/hookonce/hookonce/storage/storagetest"
	"github.com/hookonce/hookonce/web"
	"github.com/hookonce/hookonce/web/monitor"
)

const (
	base  = "/ops/"
	token = "SECRET-admin-token-0123456789"
	// Whatever must stay hidden has SECRET in it.
	settings = `
public_url: https://hooks.example.com
admin: {base_path: /ops/}
sources:
  stripe: {provider: stripe, secret: whsec_SECRET}
  shop: {provider: stripe, secret: whsec_SECRET2}
targets:
  billing:
    url: https://user:SECRET@billing.example.com/SECRET?key=SECRET
    sources: [stripe, shop]
    headers: {Authorization: Bearer SECRET}
  crm:
    url: https://crm.example.com/SECRET
    sources: [stripe]
    types: ["customer.*"]
    when: body.code == "SECRET"
`
)

// site is the admin server over a real store. No relay runs, so deliveries
// stay as a test leaves them.
type site struct {
	t       *testing.T
	store   storage.Store
	control *control.Control
	meter   *monitor.Meter
	handler http.Handler
}

func newSite(t *testing.T) *site {
	t.Helper()
	return newSiteOver(t, func(store storage.Store) storage.Store { return store })
}

func newSiteOver(t *testing.T, wrap func(storage.Store) storage.Store) *site {
	t.Helper()
	dir, log := t.TempDir(), slog.New(slog.DiscardHandler)
	parsed, err := configs.Parse([]byte(settings), filepath.Join(dir, "hookonce.yaml"))
	require.NoError(t, err)
	config := func() *configs.Config { return parsed }
	engine, err := badger.Open(badger.Options{Dir: dir, Log: log})
	require.NoError(t, err)
	store := wrap(engine)
	t.Cleanup(func() { require.NoError(t, store.Close()) })

	s := &site{t: t, store: store, meter: monitor.NewMeter()}
	s.control = control.New(store, relay.New(relay.Options{Store: store, Config: config, Log: log, Observer: s.meter}), config, log)
	intake := receiver.New(receiver.Options{Store: store, Config: config, Route: relay.Route, Log: log, Observer: s.meter})
	watch := monitor.New(monitor.Options{Meter: s.meter, Store: store, Control: s.control, Receiver: intake, Config: config, Log: log})
	s.handler, err = web.New(web.Options{
		Store: store, Control: s.control, Receiver: intake, Monitor: watch, Config: config, Log: log,
		Token: func() string { return token },
	})
	require.NoError(t, err)
	return s
}

func arrival(providerID string, targets ...string) *storage.Arrival {
	return storagetest.NewArrival("stripe", providerID, time.Now(), targets...)
}

// add stores an event, and returns the path of its page.
func (s *site) add(arrival *storage.Arrival) string {
	s.t.Helper()
	receipt, err := s.store.Accept(s.t.Context(), arrival)
	require.NoError(s.t, err)
	return "events/" + receipt.Event.String()
}

func dead(providerID string) *storage.Arrival {
	a := arrival(providerID, "billing")
	a.Event.Deliveries[0].Record(storage.Attempt{At: time.Now(), Duration: 42 * time.Millisecond, Status: http.StatusGone, Reply: "no such customer"})
	a.Event.Deliveries[0].GiveUp("the target answered 410")
	return a
}

type page struct {
	status int
	header http.Header
	html   string
}

// fetch also holds every page to what is true of all: it shows no secret, and
// its links stay under the base path.
func (s *site) fetch(path string, header http.Header) page {
	s.t.Helper()
	path, _, _ = strings.Cut(path, "#")
	request, reply := httptest.NewRequest(http.MethodGet, base+strings.TrimPrefix(path, base), nil), httptest.NewRecorder()
	request.Header = header
	request.Header.Set("Authorization", "Bearer "+token)
	s.handler.ServeHTTP(reply, request)
	p := page{reply.Code, reply.Header(), reply.Body.String()}
	require.NotContains(s.t, p.html, "SECRET")
	for _, link := range p.all(`<[^>]* (?:href|src|action)="([^#"][^"]*)"`) {
		require.True(s.t, strings.HasPrefix(link, base), link)
	}
	return p
}

func (s *site) get(path string, status int) page {
	s.t.Helper()
	p := s.fetch(path, http.Header{})
	require.Equal(s.t, status, p.status, p.html)
	return p
}

func (s *site) open(path string) page {
	s.t.Helper()
	return s.get(path, http.StatusOK)
}

// all returns what the pattern's group matches, each time.
func (p page) all(pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(p.html, -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

// text is what a reader sees, on one line.
func (p page) text() string {
	return strings.Join(strings.Fields(html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(
		strings.NewReplacer("</dt>", " ", "</th>", " ", "</tr>", " ").Replace(p.html), ""))), " ")
}

// listed is the IDs in the list of events.
func (p page) listed() []string { return p.all(`<td><code>([^<]*)</code>`) }
