package main

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
)

func TestInitWritesAFileThatChecksAndNeverOverwrites(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	assert.Contains(t, fails(t, hookonce(t, dir, "check")), "write one with `hookonce init`")
	succeeds(t, hookonce(t, dir, "init", "--provider", "github"))
	assert.Contains(t, fails(t, hookonce(t, dir, "init")), "exists already")
	assert.Regexp(t, `hookonce.yaml:\d+: .*GITHUB_WEBHOOK_SECRET`, fails(t, withEnv(hookonce(t, dir, "check"), "GITHUB_WEBHOOK_SECRET=")))
	assert.Contains(t, succeeds(t, withEnv(hookonce(t, dir, "check"), "GITHUB_WEBHOOK_SECRET=s3cret")), "hookonce.yaml is valid")
	assert.Regexp(t, `^hookonce (v\d\S+|built from source, commit not recorded) \(go`, succeeds(t, hookonce(t, dir, "version")))
}

func TestHealthIsTheServersAndNotTheFiles(t *testing.T) {
	t.Parallel()
	d := openDesk(t, "")
	d.configure(stripeTo(d.target.URL) + "retension: {}\nstorage: {postgres: '${UNSET_DATABASE_URL}'}\n")
	assert.Contains(t, d.refused("check"), "retension")
	assert.Contains(t, d.ok("health"), "is ready")
	require.Zero(t, d.stop(syscall.SIGTERM))
	assert.Contains(t, d.refused("health"), "no hookonce answers")
}

func TestCheckShowsWhatEachTargetWouldGetButNoSecret(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "hookonce.yaml"), []byte(`
sources:
  stripe: {provider: stripe, secret: whsec_private}
targets:
  billing:
    url: http://user:private@127.0.0.1:1/private?key=private
    headers: {X-Api-Key: private, User-Agent: private}
    order_by: body.data.object.amount
  slim: {url: "http://127.0.0.1:1", transform: '{"cents": body.data.object.amount}'}
  invoices: {url: "http://127.0.0.1:1", types: invoice.*}
  broken: {url: "http://127.0.0.1:1", when: body.id + 1 > 0}
`), 0o600))
	check := func(args ...string) string {
		command := hookonce(t, dir, append([]string{"check", "--event", "-"}, args...)...)
		command.Stdin = bytes.NewReader(stripeEvent("evt_1"))
		return succeeds(t, command)
	}

	printed := check("-H", "X-Shop: one")
	for _, want := range []string{
		`billing \S+ would get it, in order under the key 100`, "Stripe-Signature: .hidden", "X-Shop: one", "Idempotency-Key: hk_",
		"invoices \\S+ would not get it", "broken \\S+ would have a dead delivery: when", `"cents": 100`,
	} {
		assert.Regexp(t, want, printed)
	}
	asJSON := check("--type", "invoice.paid", "--json")
	assert.True(t, parsed[trialReport](t, asJSON).Targets[2].Wanted)
	assert.NotContains(t, printed+asJSON+succeeds(t, hookonce(t, dir, "check")), "private")
}

func TestABackupRestoresIntoAnEmptyStoreOnly(t *testing.T) {
	t.Parallel()
	d := openDesk(t, "")
	id := d.settle("evt_1", storage.Dead)
	key := d.target.next(t).header.Get("Idempotency-Key")
	file := filepath.Join(t.TempDir(), "monday.backup")

	assert.Equal(t, "Saved 1 event and 1 dedupe record.\n", d.ok("backup", file))
	info, err := os.Stat(file)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	assert.Contains(t, d.refused("backup", file), "--force")
	d.ok("backup", file, "--force")
	piped := d.ok("backup", "-")

	assert.Contains(t, d.refused("restore", file), "stop that server first")
	require.Zero(t, d.stop(syscall.SIGTERM))
	assert.Contains(t, d.refused("backup", file, "--force"), "no hookonce answers")
	left, err := os.ReadDir(filepath.Dir(file))
	require.NoError(t, err)
	assert.Len(t, left, 1, "a failed backup leaves no file, and spares the old one")
	assert.Contains(t, d.refused("restore", file), "not empty")

	require.NoError(t, os.RemoveAll(filepath.Join(d.dir, "hookonce-data")))
	cut := d.cli("restore", "-")
	cut.Stdin = strings.NewReader(piped[:len(piped)-1])
	assert.Contains(t, fails(t, cut), "cut short")
	assert.Contains(t, d.refused("restore", "hookonce.yaml"), "not a hookonce backup")
	assert.Contains(t, d.ok("restore", file, "--dry-run"), "is sound")
	assert.Equal(t, "Restored 1 event and 1 dedupe record.\n", d.ok("restore", file))

	d.start()
	assert.Equal(t, id, d.accept(stripeEvent("evt_1")))
	d.ok("replay", "evt_1")
	assert.Equal(t, key, d.target.next(t).header.Get("Idempotency-Key"))
}
