package provider_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/receiver/provider"
)

func TestRedactRemovesCredentialsAndNothingElse(t *testing.T) {
	t.Parallel()
	s := settings("stripe")
	s.Secrets = []string{"long+secret/value==", "test"}
	r := request("", "Authorization", "x", "Proxy-Authorization", "x", "Cookie", "x", "X-Gitlab-Token", "x", digestHeader, "x",
		"X-Echo", "ok", "X-Echo", "see long+secret/value==!", "X-Key", "Token test", "X-Shop", "test-shop.example")
	r.Query = "b=%7e&k=long%2Bsecret%2Fvalue%3D%3D&&raw=long+secret/value==&half=long+secret%2Fvalue==&test&mode=latest&a=%zz"
	build(t, s).Redact(r)
	require.Equal(t, http.Header{"X-Shop": {"test-shop.example"}}, r.Header)
	require.Equal(t, "b=%7e&&mode=latest&a=%zz", r.Query)
}

func TestAConcealedCredentialIsAdmittedOnlyByReverifyUnderTheRightSecret(t *testing.T) {
	t.Parallel()
	inQuery := settings("token")
	inQuery.Token = &provider.TokenSettings{Query: "key"}
	for _, s := range []provider.Settings{inQuery, settings("token"), settings("basic"), settings("idempotency-key"), settings("gitlab"), settings("telegram")} {
		right, wrong := build(t, s), build(t, withOtherSecret(s))
		r := signedSample(t, right)
		wrong.Conceal(r)
		require.NotContains(t, fmt.Sprint(r.Header, r.Query), secret)
		require.Empty(t, r.Header.Get("Authorization"))

		require.Equal(t, provider.Mismatch, cause(wrong.Reverify(r, now())))
		require.Error(t, right.Verify(r, now()))
		require.NoError(t, right.Reverify(r, now()))

		planted := request("{}", digestHeader, r.Header.Get(digestHeader))
		right.Conceal(planted)
		require.Error(t, right.Reverify(planted, now()), "a sender supplied the digest")

		right.Redact(r)
		require.Empty(t, r.Header.Get(digestHeader))
	}
}

func TestASignedRequestIsReverifiedAsOfItsArrival(t *testing.T) {
	t.Parallel()
	eachPreset(t, []string{"none"}, func(t *testing.T, name string, p *provider.Provider) {
		r, wrong := signedSample(t, p), build(t, withOtherSecret(settings(name)))
		want := identify(t, p, r)
		wrong.Conceal(r)
		require.Error(t, wrong.Reverify(r, now()))
		require.NoError(t, p.Reverify(r, now()))
		require.Equal(t, want, identify(t, p, r))
	})
}

func TestATokenInTheQueryMayKeepItsPlusSigns(t *testing.T) {
	t.Parallel()
	p := build(t, provider.Settings{Provider: "token", Secrets: []string{"a+b/c=="}, Token: &provider.TokenSettings{Query: "key"}, ID: []string{"none"}})
	for _, query := range []string{"key=a+b/c==", "key=a%2Bb%2Fc%3D%3D"} {
		require.NoError(t, p.Verify(&provider.Request{Query: query}, now()), query)
	}
}
