package web

import (
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/labstack/echo/v4"

	"github.com/hookonce/hookonce/receiver"
	"github.com/hookonce/hookonce/storage"
)

const linkLifetime = 15 * time.Minute

// SignInLink returns a link that signs in once, within a quarter of an hour,
// and does not hold the token.
func SignInLink(adminURL, token string, now time.Time) string {
	id := storage.NewID(now).String()
	return strings.TrimSuffix(adminURL, "/") + "/sign-in?link=" + id + "." + sign(token, "link", id)
}

func (s *server) showSignIn(c echo.Context) error {
	next := s.safeNext(c.QueryParam("next"))
	signedIn, err := s.sessions.valid(c.Request())
	switch link := c.QueryParam("link"); {
	case err != nil:
		return err
	case signedIn && link == "":
		return c.Redirect(http.StatusSeeOther, next)
	case link == "":
		return s.dashboard.SignIn(c, http.StatusOK, "", next)
	default:
		redeemed, err := s.redeem(c, link)
		switch {
		case err != nil:
			return err
		case signedIn:
			return c.Redirect(http.StatusSeeOther, next)
		case redeemed:
			return s.welcome(c, next)
		}
		return s.dashboard.SignIn(c, http.StatusUnauthorized, "That link has expired or been used. Enter the admin token instead.", next)
	}
}

// redeem uses up a sign-in link, and reports whether it was still good.
func (s *server) redeem(c echo.Context, link string) (bool, error) {
	text, signature, _ := strings.Cut(link, ".")
	authentic, err := s.guess(c, func() bool { return isToken(signature, sign(s.Token(), "link", text)) })
	id, malformed := storage.ParseID(text)
	if !authentic || malformed != nil || time.Since(id.Time()).Abs() > linkLifetime {
		return false, err
	}

	ctx, used := c.Request().Context(), storage.Table[time.Time]{Store: s.Store, Kind: "link"}
	if err := used.Prune(ctx, expired); err != nil {
		return false, err
	}
	var first bool
	_, err = used.Update(ctx, text, func(keepUntil *time.Time) {
		// It is remembered well past its life, since nodes' clocks differ.
		first, *keepUntil = keepUntil.IsZero(), time.Now().Add(24*time.Hour)
	})
	return first && err == nil, err
}

func (s *server) signIn(c echo.Context) error {
	token, next := c.Request().PostFormValue("token"), s.safeNext(c.FormValue("next"))
	right, err := s.guess(c, func() bool { return isToken(token, s.Token()) })
	switch {
	case err != nil:
		return err
	case !right:
		return s.dashboard.SignIn(c, http.StatusUnauthorized, "That is not the admin token.", next)
	}
	return s.welcome(c, next)
}

func (s *server) welcome(c echo.Context, next string) error {
	request := c.Request()
	cookie, err := s.sessions.start(request.Context())
	if err != nil {
		return err
	}
	s.Log.Info("signed in", "client", receiver.ClientAddress(s.Config().TrustedProxies, request.RemoteAddr, request.Header))
	s.setCookie(c, cookie, int(sessionLifetime.Seconds()))
	return c.Redirect(http.StatusSeeOther, next)
}

func (s *server) signOut(c echo.Context) error {
	if err := s.sessions.end(c.Request()); err != nil {
		return err
	}
	s.setCookie(c, "", -1)
	return c.Redirect(http.StatusSeeOther, s.base+"sign-in")
}

func (s *server) setCookie(c echo.Context, value string, seconds int) {
	// Anybody may claim https: a lie only makes the liar's own cookie stricter.
	header := c.Request().Header
	secure := c.IsTLS() || strings.HasPrefix(header.Get("X-Forwarded-Proto"), "https") || strings.HasPrefix(header.Get("Origin"), "https:")
	c.SetCookie(&http.Cookie{
		Name: cookieName, Value: value, Path: path.Clean(s.base), MaxAge: seconds,
		HttpOnly: true, Secure: secure, SameSite: http.SameSiteLaxMode,
	})
}

// safeNext is where to go after signing in: never off this dashboard.
func (s *server) safeNext(next string) string {
	address, err := url.Parse(next)
	if err != nil || address.Scheme != "" || address.Host != "" {
		return s.base
	}
	local := url.URL{Path: path.Clean(address.Path), RawQuery: address.RawQuery}
	if local.Path+"/" == s.base {
		local.Path = s.base
	}
	if !strings.HasPrefix(local.Path, s.base) {
		return s.base
	}
	return local.RequestURI() // which escapes the backslash that browsers take for a slash
}
