package receiver_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/receiver/listen"
	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/storage"
)

func TestShutdownFinishesWhatIsInFlightAndAnswersTheRestWith503(t *testing.T) {
	r := setup{limits: listen.Limits{Grace: time.Minute}}.start(t, stripe)
	assert.Equal(t, http.StatusOK, r.get("/readyz").status)
	request := r.signed(event("in flight"))
	u := r.begin(request.Header, len(request.Body))
	r.stop()
	require.Eventually(t, func() bool { return r.Ready(t.Context()) != nil }, time.Minute, time.Millisecond)

	r.client.CloseIdleConnections()
	assert.Contains(t, requireProblem(t, http.StatusServiceUnavailable, r.post(r.signed(event("late")))).Detail, "shutting down")
	requireProblem(t, http.StatusServiceUnavailable, r.get("/readyz"))
	assert.Equal(t, http.StatusOK, u.put(request.Body).answer().status)
	<-r.stopped
	assert.Equal(t, "in flight", r.events(1)[0].ProviderID)
}

func TestShutdownCutsOffWhatOutlastsTheGrace(t *testing.T) {
	r := setup{limits: listen.Limits{Grace: 50 * time.Millisecond}}.start(t, stripe)
	u := r.begin(nil, 100)
	r.stop()
	<-r.stopped
	rest, _ := io.ReadAll(u.replies)
	assert.NotContains(t, string(rest), "200")
}

func TestAFloodOfSlowConnectionsSparesAWebhookBeingStoredAndLetsNewOnesIn(t *testing.T) {
	r := setup{limits: listen.Limits{Connections: 8}}.start(t, stripe)
	storing, flooded, answered := make(chan bool), make(chan bool), make(chan answer)
	r.store.beforeStoring(func(context.Context) error { storing <- true; <-flooded; return nil })
	request := r.signed(event("first"))
	go func() { answered <- r.post(request) }()
	<-storing
	r.store.hook.Store(nil)

	first := r.begin(nil, 100)
	for range 50 {
		r.begin(nil, 100)
	}
	_, err := first.replies.ReadByte()
	assert.Error(t, err)
	r.accepts(r.signed(event("second")))
	close(flooded)
	assert.Equal(t, http.StatusOK, (<-answered).status)
}

func TestAStalledStoreLeavesRoomToAnswer(t *testing.T) {
	r := setup{limits: listen.Limits{Connections: 16}}.start(t, stripe)
	r.client.Timeout = 30 * time.Second
	stall, recovers := context.WithCancel(t.Context())
	storing, answered := make(chan bool, 16), make(chan answer, 16)
	r.store.beforeStoring(func(context.Context) error { storing <- true; <-stall.Done(); return nil })
	hold := func(request *provider.Request) {
		go func() { answered <- r.post(request) }()
		<-storing
	}

	r.begin(nil, 100) // neither this stranger nor the next two take a webhook's place
	hold(unsigned("forged"))
	hold(unsigned("forged"))
	requireProblem(t, http.StatusUnauthorized, r.post(unsigned("one forgery too many")))
	for i := range 12 {
		require.NoError(t, r.Ready(t.Context()))
		hold(r.signed(event(fmt.Sprint(i))))
	}
	surplus := r.signed(event("one too many"))
	assert.Contains(t, requireProblem(t, http.StatusServiceUnavailable, r.post(surplus)).Detail, storage.ErrOverloaded.Error())
	r.client.CloseIdleConnections()
	requireProblem(t, http.StatusServiceUnavailable, r.get("/readyz"))
	assert.Equal(t, http.StatusOK, r.get("/healthz").status)

	recovers()
	for range 14 {
		<-answered
	}
	assert.Equal(t, http.StatusOK, r.get("/readyz").status)
	r.accepts(surplus)
	r.events(13)
	r.refusals(2)
}

// certificate returns the settings for a new one, and a pool that trusts only it.
func certificate(t *testing.T) (string, *x509.CertPool) {
	public, private, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	text := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	path, pool := filepath.Join(t.TempDir(), "tls.pem"), x509.NewCertPool()
	require.NoError(t, os.WriteFile(path, text, 0o600))
	require.True(t, pool.AppendCertsFromPEM(text))
	return fmt.Sprintf("tls: {cert: %q, key: %[1]q}", path), pool
}

func TestTLSFollowsTheCertificateThroughReloads(t *testing.T) {
	first, trustFirst := certificate(t)
	second, trustSecond := certificate(t)
	r := setup{settings: first, limits: listen.Limits{Connections: 100}}.start(t, stripe)
	assert.Equal(t, http.StatusBadRequest, r.get("/healthz").status, "plain HTTP")
	for i, step := range []struct {
		settings string
		roots    *x509.CertPool
	}{{first, trustFirst}, {second, trustSecond}, {"", trustFirst}} {
		r.configure(stripe, step.settings)
		dialer := &tls.Dialer{Config: &tls.Config{RootCAs: step.roots}}
		r.client.Transport = &http.Transport{DialContext: dialer.DialContext, DisableKeepAlives: true}
		r.accepts(r.signed(event(fmt.Sprint(i))))
	}
}
