package main

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// TestScenarios runs the short form of each scenario on the built binaries.
func TestScenarios(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	output, err := exec.Command("go", "build", "-o", bin, ".", "../hookonce").CombinedOutput()
	require.NoError(t, err, "%s", output)

	// The low reserve lets the tests run on a nearly full disk.
	command := func(args ...string) *exec.Cmd {
		shared := []string{"--server", filepath.Join(bin, "hookonce"), "--config", "storage: {min_free: 64MiB}"}
		return exec.Command(filepath.Join(bin, "hookbench"), append(shared, args...)...)
	}
	bench := func(t *testing.T, args string) report {
		t.Helper()
		t.Parallel()
		cmd := command(strings.Fields(args + " --json")...)
		var stderr bytes.Buffer
		cmd.Stderr = &stderr
		stdout, err := cmd.Output()
		require.NoError(t, err, "%s%s", stdout, &stderr)
		if notice, skipped := strings.CutPrefix(stderr.String(), "skipped: "); skipped {
			t.Skip(notice)
		}

		var found report
		require.NoError(t, json.Unmarshal(stdout, &found))
		require.Positive(t, found.Hookonce.Acknowledged)
		require.Zero(t, found.Hookonce.Faults)
		return found
	}

	t.Run("ten kills lose nothing and change no key or answer", func(t *testing.T) {
		found := bench(t, "fault kill --times 10 --repeats 0.1 --rate 2000")
		assert.GreaterOrEqual(t, found.Hookonce.Broken, 10)
	})
	t.Run("a full disk is refused and then recovered from", func(t *testing.T) {
		found := bench(t, "fault disk --rate 2000")
		assert.Positive(t, found.Hookonce.Refused)
	})
	t.Run("idle connections take neither all descriptors nor the service", func(t *testing.T) {
		found := bench(t, "fault flood --descriptors 512 --for 2s --connections 8 --rate 1000 --ordered")
		assert.Equal(t, found.Hookonce.Acknowledged, found.Hookonce.Deliveries)
	})
	t.Run("reloads drop no request", func(t *testing.T) {
		found := bench(t, "fault reload --times 10 --rate 2000")
		assert.Zero(t, found.Hookonce.Refused+found.Hookonce.Broken)
	})
	t.Run("a backlog outlives a kill beside a healthy target", func(t *testing.T) {
		found := bench(t, "backlog --events 1000 --fan-out 2")
		assert.Equal(t, 2000, found.Hookonce.Deliveries)
		assert.Positive(t, found.Backlog.Healthy.PerSecond)
	})
	t.Run("mixed traffic is delivered once and in order", func(t *testing.T) {
		found := bench(t, "--events 2000 --connections 8 --repeats 0.2 --forged 0.2 --fan-out 2 --routes 3 --filter --ordered")
		assert.Equal(t, 2000, found.Hookonce.Requests)
		assert.Equal(t, 2*found.Hookonce.Acknowledged, found.Hookonce.Deliveries)
		assert.Zero(t, found.Hookonce.Redelivered)
		assert.Zero(t, found.Baseline.Faults.Lost)
		assert.Positive(t, found.Baseline.Redelivered, "the baseline does not dedupe")
	})
	t.Run("events that never arrive fail the run", func(t *testing.T) {
		t.Parallel()
		output, err := command("--no-baseline", "--events", "5", "--patience", "5s", "--target-config", "types: [other]").CombinedOutput()
		require.Error(t, err)
		assert.Contains(t, string(output), "Lost:5")
	})
}
