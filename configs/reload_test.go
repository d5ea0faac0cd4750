package configs_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/configs"
)

// watch loads path, and returns a function that waits on the test's clock for a signal.
func watch(t *testing.T, path string) (*configs.Reloader, func(time.Duration) bool) {
	t.Helper()
	reloader := configs.NewReloader(path)
	_, err := reloader.Load()
	require.NoError(t, err)
	changed := reloader.Watch(t.Context())
	time.Sleep(time.Second / 2) // so that the test acts between looks
	return reloader, func(patience time.Duration) bool {
		time.Sleep(patience)
		select {
		case <-changed:
			return true
		default:
			return false
		}
	}
}

func TestWatchFollowsContentAndWaitsForItToSettle(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		path := write(t, dir, "h.yaml", oneSource)
		reloader, signalled := watch(t, path)

		write(t, dir, "h.yaml", oneSource)
		assert.False(t, signalled(time.Minute), "saved unchanged")
		for _, length := range []int{0, len(oneSource) + 9, len(oneSource) + 20} {
			write(t, dir, "h.yaml", oneTarget[:length])
			assert.False(t, signalled(time.Second), "half written")
		}
		require.NoError(t, os.Rename(write(t, dir, "h.yaml.new", oneTarget), path))
		assert.True(t, signalled(2*time.Second))

		c, err := reloader.Load()
		require.NoError(t, err)
		assert.Equal(t, []string{"app"}, c.TargetNames())
		assert.False(t, signalled(time.Minute), "already loaded")
	})
}

func TestWatchSeesASecretBehindASwappedSymlink(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		mount := func(version string) {
			write(t, dir, version+"/token", "the-token-of-version-"+version)
			require.NoError(t, os.Symlink(version, filepath.Join(dir, "..tmp")))
			require.NoError(t, os.Rename(filepath.Join(dir, "..tmp"), filepath.Join(dir, "..data")))
		}
		mount("1")
		require.NoError(t, os.Symlink("..data/token", filepath.Join(dir, "token")))
		reloader, signalled := watch(t, write(t, dir, "h.yaml", oneSource+"admin: {token: '${file:token}'}"))

		mount("2")
		assert.True(t, signalled(2*time.Second))
		c, err := reloader.Load()
		require.NoError(t, err)
		assert.Equal(t, configs.Secret("the-token-of-version-2"), c.Admin.Token)
	})
}

func TestWatchSeesTheFileThatABadLoadLacked(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		reloader, signalled := watch(t, write(t, dir, "h.yaml", oneSource))
		write(t, dir, "h.yaml", oneTarget+"    tls: {ca: ca.pem}")
		assert.True(t, signalled(2*time.Second))
		_, err := reloader.Load()
		require.Error(t, err)
		assert.False(t, signalled(time.Minute), "a bad file is reported once")

		writeCertificate(t, dir, "ca")
		assert.True(t, signalled(2*time.Second))
		_, err = reloader.Load()
		require.NoError(t, err)
	})
}
