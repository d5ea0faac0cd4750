package configs_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/configs"
)

// writeCertificate writes NAME.pem and NAME.key: a self-signed certificate for the host name.
func writeCertificate(t *testing.T, dir, name string) {
	t.Helper()
	public, private, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{DNSNames: []string{name}, NotAfter: time.Now().Add(time.Hour)}
	cert, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	require.NoError(t, err)
	key, err := x509.MarshalPKCS8PrivateKey(private)
	require.NoError(t, err)
	write(t, dir, name+".pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert})))
	write(t, dir, name+".key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
}

func TestCertificatesMakeAMutualHandshake(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeCertificate(t, dir, "server")
	writeCertificate(t, dir, "client")
	c, err := configs.Load(write(t, dir, "h.yaml", oneTarget+`
    tls: {ca: server.pem, cert: client.pem, key: client.key}
tls: {cert: server.pem, key: server.key}`))
	require.NoError(t, err)

	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.TLS.PeerCertificates[0].DNSNames[0])
	}))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{*c.TLS}, ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	defer server.Close()

	clientTLS := c.Targets["app"].TLS.Clone()
	clientTLS.ServerName = "server"
	response, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: clientTLS}}).Get(server.URL)
	require.NoError(t, err)
	defer response.Body.Close()
	seen, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	assert.Equal(t, "client", string(seen))

	assert.Contains(t, parse(t, oneSource).RestartNeeded(c), "tls")
	_, err = configs.Load(write(t, dir, "h.yaml", oneSource+"tls: {cert: server.pem, key: client.key}"))
	require.ErrorContains(t, err, "private key does not match")
	_, err = configs.Load(write(t, dir, "h.yaml", oneSource+"targets: {a: {url: 'http://a', tls: {ca: server.pem}}}"))
	require.ErrorContains(t, err, "has no effect on an http:// URL")
}
