package relay_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/receiver/provider"
	"github.com/hookonce/hookonce/relay"
	"github.com/hookonce/hookonce/relay/internal/rig"
	"github.com/hookonce/hookonce/storage"
)

func TestTheTargetsAddressAndSecretsAreNeverKept(t *testing.T) {
	rig.Run(t, `targets: {shop: {url: "http://SECRETuser:SECRETword@shop/in/SECRET0123456789?key=SECRET%2Bvalue",
  headers: {X-Token: Bearer SECRETtoken}, timeout: 1s, retry: {max: 1s, for: 8s}}}`, func(t *testing.T, r *rig.Rig) {
		shop := r.Target("shop")
		shop.Refuse(true)
		id := r.Send("evt")
		r.Pass(0)
		shop.Refuse(false)
		shop.Status(rig.Break)
		r.Pass(time.Second)
		shop.Slow(time.Hour, 200)
		r.Pass(2 * time.Second)
		shop.Answer(func(call *rig.Call) int {
			call.ReplyHeader.Set("Location", call.URI+"/\\%zz#%zz")
			return 302
		})
		r.Pass(time.Second)
		shop.Answer(func(call *rig.Call) int {
			call.ReplyBody = fmt.Sprint("Cannot POST ", call.URI, strings.ReplaceAll(call.URI, "/", `\/`), call.Header,
				" no hook SECRET0123456789 for SECRET+value or SECRET%2Bvalue", strings.Repeat(".", 100_000))
			return 404
		})
		r.Pass(10 * time.Second)

		delivery, basic := r.Delivery(id), strings.TrimPrefix(shop.Hits()[0].Header.Get("Authorization"), "Basic ")
		require.Equal(t, "U0VDUkVUdXNlcjpTRUNSRVR3b3Jk", basic)
		require.Equal(t, storage.Dead, delivery.Status)
		last := delivery.Attempts[len(delivery.Attempts)-1]
		require.Contains(t, last.Reply, "Cannot POST [hidden]")
		require.Len(t, last.Reply, 1024)
		require.Contains(t, r.Log(), "attempt failed")
		for _, secret := range []string{"SECRET", "/in", basic} {
			require.NotContains(t, fmt.Sprint(*delivery)+r.Log(), secret)
		}
	})
}

func TestABrokenConnectionIsRetriedAtOnceAndOnlyOnce(t *testing.T) {
	rig.Run(t, rig.Shop(""), func(t *testing.T, r *rig.Rig) {
		shop := r.Target("shop")
		shop.Status(rig.Break)
		id := r.Accept(rig.Webhook{ID: "evt", Body: "whole"})
		r.Pass(0)
		require.Len(t, shop.Hits(), 2)
		require.Equal(t, "the connection closed before any reply", r.Delivery(id).Attempts[0].Error)

		shop.Answer(func(*rig.Call) int { shop.Status(200); return rig.Break })
		r.Pass(1500 * time.Millisecond)
		hits := shop.Hits()
		require.Len(t, hits, 4)
		require.Equal(t, hits[2].At, hits[3].At)
		require.Equal(t, hits[2].Header, hits[3].Header)
		require.Equal(t, "whole", hits[3].Body)
		require.Equal(t, storage.Delivered, r.Delivery(id).Status)
		require.Equal(t, 2, r.Delivery(id).Tries)
	})
}

func TestFailuresKeepTheirConnection(t *testing.T) {
	rig.Run(t, rig.Shop(""), func(t *testing.T, r *rig.Rig) {
		for i := range 10 {
			r.Target("shop").Answer(func(call *rig.Call) int { call.ReplyBody = "text"; return 200 + i%2*300 })
			r.Send(strconv.Itoa(i))
			r.Pass(0)
		}
		require.Len(t, r.Target("shop").Hits(), 10)
		require.Equal(t, 1, r.Target("shop").Dials())
	})
}

func TestPrivateAuthoritiesClientCertificatesAndHTTP2(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write := func(name, kind string, der []byte) string {
		path := filepath.Join(dir, name)
		require.NoError(t, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
		return strconv.Quote(path)
	}
	client, key := clientCertificate(t)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		fmt.Fprint(w, request.Proto, " ", request.TLS.PeerCertificates[0].DNSNames[0], " ", string(body))
	}))
	server.EnableHTTP2 = true
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	server.TLS = &tls.Config{ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	server.TLS.ClientCAs.AddCert(client)
	server.StartTLS()
	defer server.Close()

	send := func(keys string) relay.Reply {
		target := rig.Parse(t, fmt.Sprintf("targets: {shop: {url: '%s/SECRET', %s}}", server.URL, keys)).Targets["shop"]
		sender := relay.NewSender(target, 1, nil)
		defer sender.Close()
		reply := sender.Send(t.Context(), &provider.Request{Method: http.MethodPost, Header: http.Header{}, Body: []byte("hello")})
		require.NotContains(t, reply.Error, "SECRET")
		return reply
	}
	ca := "ca: " + write("ca", "CERTIFICATE", server.Certificate().Raw)
	pair := "cert: " + write("cert", "CERTIFICATE", client.Raw) + ", key: " + write("key", "PRIVATE KEY", key)

	require.Equal(t, "HTTP/2.0 relay hello", send("tls: {"+ca+", "+pair+"}").Body)
	require.Contains(t, send("tls: {"+pair+"}").Error, "certificate")
	require.NotEmpty(t, send("tls: {"+ca+"}").Error)
}

func clientCertificate(t *testing.T) (certificate *x509.Certificate, privateKey []byte) {
	random := rand.NewChaCha8([32]byte{})
	key, err := ecdsa.GenerateKey(elliptic.P256(), random)
	require.NoError(t, err)
	template := &x509.Certificate{DNSNames: []string{"relay"}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(random, template, template, key.Public(), key)
	require.NoError(t, err)
	certificate, err = x509.ParseCertificate(der)
	require.NoError(t, err)
	privateKey, err = x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	return certificate, privateKey
}
