package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/stripe/stripe-go/v85/webhook"

	"github.com/hookonce/hookonce/cmd/hookonce/internal/demo/shop"
	"github.com/hookonce/hookonce/relay/audit"
)

const shopSecret = "whsec_c2VjcmV0LW9mLXRoZS1zaG9wLWluLXRoZXNlLXRlc3Rz"

func openShop(t *testing.T, naive bool, stock int) *shop.Shop {
	t.Helper()
	store, err := shop.Open(shop.Options{Dir: t.TempDir(), Secret: shopSecret, Naive: naive})
	require.NoError(t, err)
	t.Cleanup(func() { store.Close() })
	require.NoError(t, store.Restock(stock))
	return store
}

func orderEvent(order shop.Order) []byte {
	return fmt.Appendf(nil, `{"id":"evt_%s","type":"order.paid","data":{"object":{"id":%[1]q,"amount":%d,"quantity":%d}}}`,
		order.ID, order.Cents, order.Quantity)
}

// auditedShop serves the demo's shop. Its directory has event.json, and files
// named charges and stock that are brought up to date before each reply.
func auditedShop(t *testing.T, naive bool) (dir, url string) {
	t.Helper()
	dir, store := t.TempDir(), openShop(t, naive, 1000)
	var writing sync.Mutex
	write := func(name string, content []byte) {
		assert.NoError(t, os.WriteFile(filepath.Join(dir, "new"), content, 0o600))
		assert.NoError(t, os.Rename(filepath.Join(dir, "new"), filepath.Join(dir, name)))
	}
	publish := func() {
		writing.Lock()
		defer writing.Unlock()
		books, err := store.Books()
		assert.NoError(t, err)
		write("charges", fmt.Append(nil, len(books.Ledgers[shop.Payments].Entries)))
		write("stock", fmt.Append(nil, books.Stock))
	}
	write("event.json", append([]byte("\ufeff"), orderEvent(shop.Order{ID: "order_1", Cents: 100, Quantity: 3})...))
	publish()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		store.ServeHTTP(w, r) // its short reply stays in a buffer until we return
		publish()
	}))
	t.Cleanup(server.Close)
	return dir, server.URL
}

func TestAuditPassesTheDemosShop(t *testing.T) {
	t.Parallel()
	for service, probe := range map[string]string{"payments": "cat charges", "inventory": "cat stock"} {
		t.Run(service, func(t *testing.T) {
			t.Parallel()
			dir, url := auditedShop(t, false)
			printed, err := hookonce(t, dir, "audit", url+"/"+service, "--secret", shopSecret,
				"--body", "event.json", "--probe", probe, "--settle", "0s", "--yes", "--json").Output()
			require.NoError(t, err, string(printed))
			var report audit.Report
			require.NoError(t, json.Unmarshal(printed, &report))
			require.Equal(t, audit.Passed, report.Verdict, report)
			require.Len(t, report.Findings, 7)
		})
	}
}

func TestAuditFailsTheNaiveShopByNameAndShowsNoSecret(t *testing.T) {
	t.Parallel()
	dir, url := auditedShop(t, true)
	settings := stripeTo(url+"/payments?token=hush-hush") + "    secret: " + shopSecret + "\n"
	require.NoError(t, os.WriteFile(filepath.Join(dir, "hookonce.yaml"), []byte(settings), 0o600))
	command := hookonce(t, dir, "audit", "app", "--body", "event.json", "--probe", "cat charges", "--settle", "0s")
	command.Stdin = strings.NewReader("Y\r\n")
	printed, _ := command.CombinedOutput()
	require.Equal(t, 1, command.ProcessState.ExitCode())
	require.Contains(t, string(printed), "failed    a repeat gets the same reply")
	require.Contains(t, string(printed), "Verdict: failed")
	require.NotRegexp(t, "payments|hush|whsec", string(printed))
}

func TestAuditSendsTheHeadersAndSignatureAskedFor(t *testing.T) {
	t.Parallel()
	target, dir := startSink(t, nil), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "event.json"), stripeEvent("evt_1"), 0o600))
	printed, err := hookonce(t, dir, "audit", target.URL, "--provider", "stripe", "--secret", testSecret, "--body", "event.json",
		"--header", "X-Api-Key: a, b", "--key-header", "x-idempotency-key", "--settle", "0s", "--yes").CombinedOutput()
	require.NoError(t, err, string(printed))
	require.Contains(t, string(printed), "Verdict: unproven")
	got := target.next(t)
	require.NoError(t, webhook.ValidatePayload(got.body, got.header.Get("Stripe-Signature"), testSecret))
	require.Equal(t, "a, b", got.header.Get("X-Api-Key"))
	require.NotEmpty(t, got.header.Get("X-Idempotency-Key"))
}

func TestAuditSendsNothingWithoutConsentOrSoundFlags(t *testing.T) {
	t.Parallel()
	target, dir := startSink(t, nil), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "hookonce.yaml"), []byte(stripeTo(target.URL)), 0o600))
	for want, args := range map[string][]string{
		"nothing was sent":            {target.URL, "--body", "hookonce.yaml"},
		"--body is missing":           {target.URL, "--yes"},
		"no such file":                {target.URL, "--yes", "--body", "absent.json"},
		"--secret is not whsec_":      {target.URL, "--yes", "--secret", "hush"},
		"--secret is unset or empty":  {target.URL, "--yes", "--provider", "stripe"},
		"--header must be":            {target.URL, "--yes", "--header", "Bearer hush"},
		"the target must be a URL":    {strings.TrimPrefix(target.URL, "http://") + "/hush", "--yes"},
		"one of [app]":                {"ap", "--yes"},
		"which are [stripe]":          {"app", "--yes", "--source", "github"},
		"--provider goes with a URL,": {"app", "--yes", "--provider", "github"},
	} {
		printed, err := hookonce(t, dir, append([]string{"audit"}, args...)...).CombinedOutput()
		require.Error(t, err)
		require.Contains(t, string(printed), want)
		require.NotContains(t, string(printed), "hush")
	}
	require.Empty(t, target.calls)
}
