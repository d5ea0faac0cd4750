package web

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func submit(t *testing.T, base, token, next string, headers ...string) reply {
	t.Helper()
	form := url.Values{"token": {token}, "next": {next}}.Encode()
	return send(t, http.MethodPost, base+"/sign-in", form, append(headers, "Content-Type", "application/x-www-form-urlencoded")...)
}

func cookieOf(t *testing.T, got reply) *http.Cookie {
	t.Helper()
	require.Equal(t, http.StatusSeeOther, got.status)
	cookie, err := http.ParseSetCookie(got.header.Get("Set-Cookie"))
	require.NoError(t, err)
	return cookie
}

func statusWith(t *testing.T, base string, cookie *http.Cookie) int {
	t.Helper()
	return send(t, http.MethodGet, base+"/api/events", "", "Cookie", cookie.Name+"="+cookie.Value).status
}

func routesOf(t *testing.T, r *rig) []*echo.Route {
	t.Helper()
	handler, err := New(r.options)
	require.NoError(t, err)
	return handler.(*echo.Echo).Routes()
}

func TestEveryRouteButSignInAndAssetsNeedsTheToken(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	for _, route := range append(routesOf(t, r), &echo.Route{Method: http.MethodGet, Path: "/no/such/page"}) {
		if strings.HasPrefix(route.Path, "/sign-") || strings.HasPrefix(route.Path, "/assets/") {
			continue
		}
		got := send(t, route.Method, r.admin+route.Path, "", "Cookie", cookieName+"=made-up")
		if strings.HasPrefix(route.Path, "/api/") || route.Path == "/metrics" {
			assert.Equal(t, http.StatusUnauthorized, got.status, route.Path)
			assert.Equal(t, "application/problem+json", got.header.Get("Content-Type"))
		} else {
			assert.Equal(t, "/sign-in?next="+url.QueryEscape(route.Path), got.header.Get("Location"))
		}
		assert.Contains(t, got.header.Get("Content-Security-Policy"), "default-src 'none'")
		assert.Equal(t, "no-store", got.header.Get("Cache-Control"))
		assert.Equal(t, "nosniff", got.header.Get("X-Content-Type-Options"))
	}
	assert.Equal(t, http.StatusOK, send(t, http.MethodGet, r.admin+"/sign-in", "").status)
}

func TestTheMetricsTokenOpensMetricsAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	with := func(token, path string) int {
		return send(t, http.MethodGet, r.admin+path, "", "Authorization", "bearer "+token).status
	}
	assert.Equal(t, http.StatusOK, with(metricsToken, "/metrics"))
	assert.Equal(t, http.StatusOK, with(adminToken, "/metrics"))
	assert.Equal(t, http.StatusUnauthorized, with(metricsToken, "/api/events"))
	assert.Equal(t, http.StatusUnauthorized, with(metricsToken, "/"))
	assert.Equal(t, http.StatusUnauthorized, submit(t, r.admin, metricsToken, "").status)

	r.configure(", metrics_token: METRICS", "")
	assert.Equal(t, http.StatusUnauthorized, with("", "/metrics"), "an unset token opens nothing")
}

func TestASessionWorksOnEveryNodeUntilItEnds(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*testing.T, *rig, *http.Cookie){
		"by signing out": func(t *testing.T, r *rig, cookie *http.Cookie) {
			got := send(t, http.MethodPost, r.admin+"/sign-out", "", "Cookie", cookie.Name+"="+cookie.Value)
			assert.Negative(t, cookieOf(t, got).MaxAge)
		},
		"with the token": func(_ *testing.T, r *rig, _ *http.Cookie) { r.configure("TOKEN", "another-token-0123456789") },
		"by age": func(t *testing.T, r *rig, cookie *http.Cookie) {
			s := newSessions(r.options.Store, r.options.Token)
			_, err := s.expiries.Update(t.Context(), s.key(cookie.Value), func(at *time.Time) { *at = at.Add(-sessionLifetime) })
			require.NoError(t, err)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			other, cookie := r.serve(r.options), cookieOf(t, submit(t, r.admin, " "+adminToken+"\n", ""))
			assert.True(t, cookie.HttpOnly)
			assert.False(t, cookie.Secure)
			assert.Equal(t, http.SameSiteLaxMode, cookie.SameSite)
			assert.NotContains(t, cookie.Value, adminToken)
			assert.Equal(t, http.StatusOK, statusWith(t, other, cookie))
			end(t, r, cookie)
			assert.Equal(t, http.StatusUnauthorized, statusWith(t, other, cookie))
		})
	}
}

func TestTheCookieIsSecureBehindHTTPS(t *testing.T) {
	t.Parallel()
	assert.True(t, cookieOf(t, submit(t, newRig(t).admin, adminToken, "", "X-Forwarded-Proto", "https")).Secure)
}

func TestASignInLinkWorksOnceAndNotForLong(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	link := SignInLink(r.admin+"/", adminToken, time.Now())
	assert.NotContains(t, link, adminToken)
	assert.Equal(t, http.StatusOK, statusWith(t, r.admin, cookieOf(t, send(t, http.MethodGet, link, ""))))

	for name, bad := range map[string]string{
		"used":          strings.Replace(link, r.admin, r.serve(r.options), 1),
		"old":           SignInLink(r.admin, adminToken, time.Now().Add(-linkLifetime-time.Second)),
		"another token": SignInLink(r.admin, metricsToken, time.Now()),
		"unsigned":      r.admin + "/sign-in?link=x",
	} {
		got := send(t, http.MethodGet, bad, "")
		assert.Equal(t, http.StatusUnauthorized, got.status, name)
		assert.Empty(t, got.header.Get("Set-Cookie"), name)
	}
}

func TestSigningInNeverLeadsOffTheDashboard(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ base, next, want string }{
		{"/", "/events/1?tab=raw", "/events/1?tab=raw"},
		{"/", "", "/"},
		{"/", "https://example.com/", "/"},
		{"/", "//example.com", "/"},
		{"/", "///example.com", "/example.com"},
		{"/", `/\example.com`, "/%5Cexample.com"},
		{"/", "/%2Fexample.com", "/example.com"},
		{"/", "/\t/example.com", "/"},
		{"/", "javascript:alert(1)", "/"},
		{"/ops/", "/ops/?status=dead", "/ops/?status=dead"},
		{"/ops/", "/ops/../wiki", "/ops/"},
	} {
		assert.Equal(t, c.want, (&server{base: c.base}).safeNext(c.next), c.next)
	}
}

func TestOtherSitesCannotActThroughTheBrowser(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	cookie := cookieOf(t, submit(t, r.admin, adminToken, ""))
	pause := func(name, value string) int {
		return send(t, http.MethodPost, r.admin+"/api/targets/billing/pause", "", "Cookie", cookie.Name+"="+cookie.Value, name, value).status
	}
	assert.Equal(t, http.StatusForbidden, pause("Sec-Fetch-Site", "same-site"))
	assert.Equal(t, http.StatusForbidden, pause("Origin", "http://example.com"))
	assert.Equal(t, http.StatusOK, pause("Sec-Fetch-Site", "same-origin"))
}

func TestTheBasePathWorksWhetherOrNotAProxyStripsIt(t *testing.T) {
	t.Parallel()
	r := newRig(t, "token: TOKEN", "token: TOKEN, base_path: /ops/hooks")
	r.receive("shop", webhook("a/b", "ping", ""))
	for _, prefix := range []string{"/ops/hooks", ""} {
		assert.Equal(t, http.StatusOK, r.call(http.MethodGet, prefix+"/api/events/a%2Fb", "").status)
		assert.Equal(t, http.StatusOK, r.call(http.MethodGet, prefix, "").status)
		assert.Equal(t, "/ops/hooks/sign-in?next=%2Fops%2Fhooks%2Ftargets", send(t, http.MethodGet, r.admin+prefix+"/targets", "").header.Get("Location"))
		got := submit(t, r.admin+prefix, adminToken, "/ops/hooks/targets")
		assert.Equal(t, "/ops/hooks", cookieOf(t, got).Path)
		assert.Equal(t, "/ops/hooks/targets", got.header.Get("Location"))
	}
}

func TestWrongTokensOfEveryKindDelayTheRightOneAndLockNobodyOut(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	cookie := cookieOf(t, submit(t, r.admin, adminToken, ""))
	began := time.Now()
	const rounds = freeGuesses/3 + 2
	for range rounds {
		require.Equal(t, http.StatusUnauthorized, submit(t, r.admin, "wrong", "").status)
		require.Equal(t, http.StatusUnauthorized, send(t, http.MethodGet, r.admin+"/sign-in?link=wrong", "").status)
		require.Equal(t, http.StatusUnauthorized, r.call(http.MethodGet, "/metrics", "", "Authorization", "Bearer wrong").status)
	}
	assert.Equal(t, http.StatusOK, r.call(http.MethodGet, "/api/events", "").status)
	assert.GreaterOrEqual(t, time.Since(began), (3*rounds-freeGuesses-1)*time.Second/guessesPerSecond)
	assert.Equal(t, http.StatusOK, r.call(http.MethodGet, "/api/events", "", "Authorization", "Bearer wrong", "Cookie", cookie.Name+"="+cookie.Value).status)
}
