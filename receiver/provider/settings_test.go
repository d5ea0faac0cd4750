package provider_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/receiver/provider"
)

func TestNewNamesEveryWrongKeyAndNoSecret(t *testing.T) {
	t.Parallel()
	type (
		s    = provider.Settings
		hmac = provider.HMACSettings
	)
	one, none := []string{secret}, []string{"none"}
	for _, c := range []struct {
		keys     string
		settings s
	}{
		{"provider", s{Secrets: one}},
		{"provider", s{Provider: "strype", Secrets: one}},
		{"secret", s{Provider: "stripe"}},
		{"secret", s{Provider: "stripe", Secrets: []string{secret, " "}}},
		{"secret", s{Provider: "svix", Secrets: []string{"whsec_" + secret}}},
		{"secret", s{Provider: "svix", Secrets: []string{"whpk_AAAA"}}},
		{"secret", s{Provider: "adyen", Secrets: one}},
		{"secret", s{Provider: "discord", Secrets: one}},
		{"secret", s{Provider: "sendgrid", Secrets: one}},
		{"secret", s{Provider: "basic", Secrets: one, ID: none}},
		{"secret", s{Provider: "none", Secrets: one, ID: none}},
		{"salt", s{Provider: "paytr", Secrets: one}},
		{"id", s{Provider: "none"}},
		{"id", s{Provider: "none", ID: []string{"json:a", "none"}}},
		{"id", s{Provider: "none", ID: []string{"json:$.id"}}},
		{"id", s{Provider: "idempotency-key", Secrets: one, ID: none}},
		{"hmac id secret", s{Provider: "hmac"}},
		{"token", s{Provider: "token", Secrets: one, ID: none}},
		{"token", s{Provider: "token", Secrets: one, ID: none, Token: &provider.TokenSettings{Header: "A", Query: "b"}}},
		{"token.header", s{Provider: "token", Secrets: one, ID: none, Token: &provider.TokenSettings{Header: "X-Token: " + secret}}},
		{"hmac.header hmac.algorithm hmac.encoding", s{Provider: "hmac", Secrets: one, ID: none, HMAC: &hmac{Algorithm: "md5", Encoding: "octal"}}},
		{"hmac.signed", s{Provider: "hmac", Secrets: one, ID: none, HMAC: &hmac{Header: "A", Signed: "{body}{nonce}"}}},
		{"hmac.signed", s{Provider: "hmac", Secrets: one, ID: none, HMAC: &hmac{Header: "A", Signed: "{url}"}}},
		{"hmac.signed", s{Provider: "hmac", Secrets: one, ID: none, HMAC: &hmac{Header: "A", Signed: "{body}", TimestampHeader: "T"}}},
		{"hmac.timestamp_header", s{Provider: "hmac", Secrets: one, ID: none, HMAC: &hmac{Header: "A", Signed: "{timestamp}{body}"}}},
		{"hmac salt verify_token merchant_id tolerance id type", s{
			Provider: "stripe", Secrets: one, HMAC: &hmac{}, Salt: secret, VerifyToken: secret, MerchantID: "1",
			Tolerance: -time.Second, ID: []string{"event.id"}, Type: []string{"header:"},
		}},
	} {
		_, err := provider.New(c.settings)
		var joined interface{ Unwrap() []error }
		require.ErrorAs(t, err, &joined, c.keys)
		require.NotContains(t, err.Error(), secret)
		var keys []string
		for _, one := range joined.Unwrap() {
			problem, ok := errors.AsType[*provider.SettingError](one)
			require.True(t, ok)
			keys = append(keys, problem.Key)
		}
		require.ElementsMatch(t, strings.Fields(c.keys), keys, err.Error())
	}
}

func TestProvidersAreFoundInAnyLetterCase(t *testing.T) {
	t.Parallel()
	require.Equal(t, "github", build(t, provider.Settings{Provider: " GitHub", Secrets: []string{secret}}).Name())
	info, ok := provider.Describe("Twilio")
	require.True(t, ok)
	require.Equal(t, "twilio", info.Name)
	require.True(t, info.SignsURL)
	_, ok = provider.Describe("nobody")
	require.False(t, ok)
}
