package main

import (
	"encoding/json"
	"net/http"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookonce/hookonce/storage"
	"github.com/hookonce/hookonce/web/api"
)

// desk is a server with an operator beside it. Its target, app, answers with
// the status that the test has set.
type desk struct {
	*process
	target *sink
	status atomic.Int64
}

func openDesk(t *testing.T, moreOfTarget string) *desk {
	t.Helper()
	d := &desk{}
	d.status.Store(http.StatusOK)
	d.target = startSink(t, func(call) int { return int(d.status.Load()) })
	d.process = startServer(t, stripeTo(d.target.URL)+moreOfTarget)
	return d
}

// succeeds returns the standard output of a command that must succeed.
func succeeds(t testing.TB, command *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	command.Stderr = &stderr
	stdout, err := command.Output()
	require.NoError(t, err, "%v: %s%s", command.Args[1:], stdout, &stderr)
	return string(stdout)
}

// fails returns the standard error of a command that must fail.
func fails(t testing.TB, command *exec.Cmd) string {
	t.Helper()
	_, err := command.Output()
	var exit *exec.ExitError
	require.ErrorAs(t, err, &exit, "%v", command.Args[1:])
	require.Equal(t, 1, exit.ExitCode(), string(exit.Stderr))
	return string(exit.Stderr)
}

func withEnv(command *exec.Cmd, variables ...string) *exec.Cmd {
	command.Env = append(command.Env, variables...)
	return command
}

func (d *desk) cli(args ...string) *exec.Cmd { return hookonce(d.t, d.dir, args...) }

func (d *desk) ok(args ...string) string {
	d.t.Helper()
	return succeeds(d.t, d.cli(args...))
}

func (d *desk) refused(args ...string) string {
	d.t.Helper()
	return fails(d.t, d.cli(args...))
}

func parsed[T any](t testing.TB, text string) (value T) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(text), &value), text)
	return value
}

// settle sends an event that ends as delivered or dead, and waits until it has.
func (d *desk) settle(providerID string, status storage.Status) string {
	d.t.Helper()
	if status == storage.Dead {
		d.status.Store(http.StatusGone)
		defer d.status.Store(http.StatusOK)
	}
	id := d.accept(stripeEvent(providerID))
	require.Eventually(d.t, func() bool { return d.statusOf(id) == status }, patience, 5*time.Millisecond)
	return id
}

func (d *desk) statusOf(id string) storage.Status {
	return parsed[api.EventDetail](d.t, d.api(http.MethodGet, "/api/events/"+id).body).Status
}
