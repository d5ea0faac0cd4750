package configs_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/base64"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/configs"
	"github.com/hookonce/hookonce/receiver/provider"
)

func TestQuickEqualsTheSmallestFile(t *testing.T) {
	t.Parallel()
	quick, err := configs.Quick("Stripe", "whsec_1", "http://app.test/in")
	require.NoError(t, err)
	file := parse(t, "sources: {stripe: {provider: stripe, secret: whsec_1}}\ntargets: {app: {url: 'http://app.test/in'}}")
	assert.Equal(t, file.Targets, quick.Targets)
	assert.Equal(t, "stripe", quick.Sources["stripe"].Provider.Name())
	assert.Equal(t, "http://localhost:8080/hooks/stripe", quick.HookURL("stripe"))
	assert.True(t, filepath.IsAbs(quick.Storage.Path))
}

func TestQuickSpeaksOfFlags(t *testing.T) {
	t.Parallel()
	for want, flags := range map[string][3]string{
		`--provider "strip" is not a known provider; did you mean "stripe"?`: {"strip", "s", "http://a"},
		"--to must be a URL":                {"stripe", "s", "a:3000"},
		"HOOKONCE_SECRET is unset or empty": {"stripe", "", "http://a"},
		"HOOKONCE_SECRET is not":            {"discord", "s", "http://a"},
		"(hmac, id); write one with":        {"hmac", "s", "http://a"},
		"(public_url); write one with":      {"twilio", "s", "http://a"},
	} {
		_, err := configs.Quick(flags[0], flags[1], flags[2])
		assert.ErrorContains(t, err, want)
	}
}

func TestStarterLoadsForEveryProvider(t *testing.T) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	public, err := x509.MarshalPKIXPublicKey(key.Public())
	require.NoError(t, err)

	const to = `http://app.test/in?a="b"&c=${d}`
	for _, name := range provider.Names() {
		text, err := configs.Starter(name, to)
		require.NoError(t, err)
		setVariables(t, text, strings.Repeat("ab", 32))
		t.Setenv("PUBLIC_URL", "https://hooks.test")
		t.Setenv("BASIC_WEBHOOK_SECRET", "user:password")
		t.Setenv("SENDGRID_WEBHOOK_SECRET", base64.StdEncoding.EncodeToString(public))
		c := parse(t, string(text))
		assert.Equal(t, name, c.Sources[name].Provider.Name())
		assert.Equal(t, to, c.Targets["app"].URL.String())
	}
}
