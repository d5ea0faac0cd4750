package web

import (
	"context"
	"crypto/rand"
	"net/http"
	"time"

	"github.com/hookonce/hookonce/storage"
)

const (
	cookieName      = "hookonce_session"
	sessionLifetime = 7 * 24 * time.Hour
)

// sessions are the browsers that have signed in. A cookie is random, and the
// store holds only its signature under the admin token. So it works on every
// node and dies with the token or at sign-out, a backup gives away no cookie,
// and no cookie can be forged to test a guess at the token.
type sessions struct {
	// expiries is when each session ends, by its cookie's signature.
	expiries storage.Table[time.Time]
	token    func() string
}

func newSessions(store storage.Store, token func() string) sessions {
	return sessions{storage.Table[time.Time]{Store: store, Kind: "session"}, token}
}

func (s sessions) key(cookie string) string { return sign(s.token(), "session", cookie) }

// keys are those of the request's cookie. A server at a shorter path of the
// same host may have set another of that name.
func (s sessions) keys(request *http.Request) (keys []string) {
	cookies := request.CookiesNamed(cookieName)
	for _, cookie := range cookies[:min(len(cookies), 2)] {
		keys = append(keys, s.key(cookie.Value))
	}
	return keys
}

func (s sessions) start(ctx context.Context) (cookie string, err error) {
	if err := s.expiries.Prune(ctx, expired); err != nil {
		return "", err
	}
	cookie = rand.Text()
	return cookie, s.expiries.Put(ctx, s.key(cookie), time.Now().Add(sessionLifetime), nil)
}

func (s sessions) valid(request *http.Request) (bool, error) {
	for _, key := range s.keys(request) {
		expiry, _, err := s.expiries.Get(request.Context(), key)
		if err != nil || !expired(key, expiry) {
			return err == nil, err
		}
	}
	return false, nil
}

// end writes nothing for a stranger.
func (s sessions) end(request *http.Request) error {
	if valid, err := s.valid(request); !valid {
		return err
	}
	return s.expiries.Delete(request.Context(), s.keys(request)...)
}

func expired(_ string, expiry time.Time) bool { return !time.Now().Before(expiry) }
