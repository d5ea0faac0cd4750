package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"
	"strings"

	"github.com/labstack/echo/v4"

	"github.com/hookonce/hookonce/receiver"
	"github.com/hookonce/hookonce/receiver/listen"
)

// authenticate guards every route that is not named here as public.
func (s *server) authenticate(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		route := strings.TrimPrefix(c.Path(), s.base)
		if route == "sign-in" || route == "sign-out" || strings.HasPrefix(route, "assets/") {
			return next(c)
		}
		admitted, err := s.admits(c, route)
		if err != nil {
			return err
		}
		request := c.Request()
		if admitted {
			defer listen.Vouch(request.Context())()
			return next(c)
		}
		if s.isPage(c) && request.Header.Get("Authorization") == "" {
			return c.Redirect(http.StatusSeeOther, s.base+"sign-in?next="+url.QueryEscape(request.URL.RequestURI()))
		}
		c.Response().Header().Set("WWW-Authenticate", `Bearer realm="hookonce"`)
		return echo.NewHTTPError(http.StatusUnauthorized, "the admin token is missing or wrong")
	}
}

// admits looks at the cookie first, so that a session never waits at the
// turnstile, even behind a proxy that adds a bearer token of its own.
func (s *server) admits(c echo.Context, route string) (bool, error) {
	signedIn, err := s.sessions.valid(c.Request())
	scheme, token, _ := strings.Cut(c.Request().Header.Get("Authorization"), " ")
	if signedIn || !strings.EqualFold(scheme, "Bearer") {
		return signedIn, err
	}
	return s.guess(c, func() bool {
		return isToken(token, s.Token()) || route == "metrics" && isToken(token, string(s.Config().Admin.MetricsToken))
	})
}

// guess runs a check whose outcome says something about a token.
func (s *server) guess(c echo.Context, right func() bool) (bool, error) {
	request := c.Request()
	client := receiver.ClientAddress(s.Config().TrustedProxies, request.RemoteAddr, request.Header)
	passed, err := s.guesses.try(request.Context(), client, right)
	if err != nil {
		c.Response().Header().Set("Retry-After", "5")
		return false, echo.NewHTTPError(http.StatusTooManyRequests, "too many wrong tokens are waiting to be checked; try again")
	}
	if !passed {
		s.Log.Warn("a wrong admin token was tried", "client", client)
	}
	return passed, nil
}

// isToken compares digests, so that not even the token's length shows.
func isToken(given, token string) bool {
	a, b := sha256.Sum256([]byte(strings.TrimSpace(given))), sha256.Sum256([]byte(token))
	return token != "" && hmac.Equal(a[:], b[:])
}

// sign ties a text to the token, for one purpose.
func sign(token, purpose, text string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte("hookonce " + purpose + " " + text))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}
