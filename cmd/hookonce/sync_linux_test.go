package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// A kill cannot show a missing sync, since the page cache outlives the
// process. A trace of its system calls can.
func TestBodyAndRecordsAreSyncedBeforeEachAcknowledgement(t *testing.T) {
	t.Parallel()
	strace, err := exec.LookPath("strace")
	if err != nil {
		require.NotEqual(t, "true", os.Getenv("CI"), "CI needs strace")
		t.Skip("strace is not installed")
	}
	p := startServer(t, fmt.Sprintf("sources:\n  stripe: {provider: stripe, secret: %s}\n", testSecret))
	p.stop(syscall.SIGTERM)

	trace := filepath.Join(p.dir, "trace")
	command := hookonce(t, p.dir, "serve")
	command.Path = strace
	command.Args = append([]string{strace, "-f", "-qq", "-s", "32", "-o", trace, "-e", "trace=execve,read,write,pwrite64,fdatasync,msync"}, command.Args...)
	p.launch(command)
	calls, err := os.ReadFile(trace)
	require.NoError(t, err)
	server, err := strconv.Atoi(strings.Fields(string(calls))[0])
	require.NoError(t, err)
	t.Cleanup(func() { _ = syscall.Kill(server, syscall.SIGKILL) }) // in case the test fails before it stops it

	const events = 20
	for i := range events {
		p.accept(stripeEvent(fmt.Sprint("evt_", i)))
	}
	require.NoError(t, syscall.Kill(server, syscall.SIGTERM))
	<-p.exited

	calls, err = os.ReadFile(trace)
	require.NoError(t, err)
	// net/http may read a request's first byte apart, so the P is optional.
	steps := regexp.MustCompile(`(?m)(OST /hooks/)|(pwrite64.* = \d+$)|(fdatasync.* = 0$)|(msync.* = 0$)|("HTTP/1.1 200)`)
	var story strings.Builder
	for _, match := range steps.FindAllStringSubmatch(string(calls), -1) {
		for i, step := range []string{"request ", "write ", "fdatasync ", "msync ", "200\n"} {
			if match[i+1] != "" {
				story.WriteString(step)
			}
		}
	}
	answered := strings.Split(story.String(), "\n")
	require.Len(t, answered, events+1)
	for _, line := range answered[:events] {
		require.Regexp(t, `request .*write .*fdatasync .*msync .*200$`, line)
	}
}
