package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/stripe/stripe-go/v85/webhook"
)

const (
	testSecret = "whsec_harness_signing_secret"
	testToken  = "harness-admin-token-0123456789"
	// patience only ends a test that is already failing.
	patience = 60 * time.Second
	// asMain makes the test binary run as hookonce, which spares a second build.
	asMain = "HOOKONCE_TEST_AS_MAIN"
)

func TestMain(m *testing.M) {
	if os.Getenv(asMain) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

// hookonce prepares a run of the program in a directory, clear of the
// developer's own HOOKONCE_ settings. It is killed when the test ends.
func hookonce(t testing.TB, dir string, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	command := exec.CommandContext(t.Context(), self, args...)
	command.Dir, command.Env = dir, []string{asMain + "=1"}
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "HOOKONCE_") {
			command.Env = append(command.Env, variable)
		}
	}
	return command
}

// freeAddress is a loopback address for a server that must keep it across
// restarts. Its port is below those that the system hands to clients.
func freeAddress(t testing.TB) string {
	t.Helper()
	for {
		listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", 10000+rand.N(22000)))
		if err == nil {
			defer listener.Close()
			return listener.Addr().String()
		}
		require.ErrorIs(t, err, syscall.EADDRINUSE)
	}
}

// process is `hookonce serve` with a config file of its own.
type process struct {
	t   testing.TB
	dir string
	// hooks and admin are base URLs, with no final slash.
	hooks, admin string
	header       string
	command      *exec.Cmd
	exited       chan struct{}
	log          output
}

// stripeTo is the settings for a source named stripe and a target named app.
// Lines indented by four spaces may follow, to set more of the target.
func stripeTo(url string) string {
	return fmt.Sprintf("sources:\n  stripe: {provider: stripe, secret: %s}\ntargets:\n  app:\n    url: %s\n", testSecret, url)
}

// startServer runs a server with the given settings, to which it adds listen,
// admin and, unless they have it, storage.
func startServer(t testing.TB, settings string) *process {
	t.Helper()
	hooks, admin := freeAddress(t), freeAddress(t)
	p := &process{t: t, dir: t.TempDir(), hooks: "http://" + hooks, admin: "http://" + admin}
	p.header = fmt.Sprintf("listen: %s\nadmin: {listen: %q, token: %s}\n", hooks, admin, testToken)
	p.configure(settings)
	t.Cleanup(func() {
		if p.exited != nil {
			<-p.exited
		}
		if t.Failed() {
			log := p.log.String()
			t.Logf("the end of the server's log:\n%s", log[max(0, len(log)-4000):])
		}
	})
	p.start()
	return p
}

// configure replaces the config file in one step.
func (p *process) configure(settings string) {
	p.t.Helper()
	if !strings.Contains(settings, "storage:") {
		settings = "storage: {min_free: 64MiB}\n" + settings
	}
	path := filepath.Join(p.dir, "hookonce.yaml")
	require.NoError(p.t, os.WriteFile(path+".new", []byte(p.header+settings), 0o600))
	require.NoError(p.t, os.Rename(path+".new", path))
}

// start returns once the server has its ports open.
func (p *process) start() {
	p.t.Helper()
	p.launch(hookonce(p.t, p.dir, "serve"))
}

// launch returns what the server printed at its start.
func (p *process) launch(command *exec.Cmd) string {
	p.t.Helper()
	command.Stderr = &p.log
	stdout, err := command.StdoutPipe()
	require.NoError(p.t, err)
	require.NoError(p.t, command.Start())
	var banner strings.Builder
	for lines := bufio.NewScanner(stdout); !strings.Contains(banner.String(), "Dashboard:") && lines.Scan(); {
		fmt.Fprintln(&banner, lines.Text())
	}
	exited := make(chan struct{})
	p.command, p.exited = command, exited
	go func() {
		defer close(exited)
		_ = command.Wait() // its ProcessState tells
	}()
	if !strings.Contains(banner.String(), "Dashboard:") {
		<-exited
		require.FailNow(p.t, "the server did not start", p.log.String())
	}
	return banner.String()
}

func (p *process) signal(signal syscall.Signal) {
	p.t.Helper()
	require.NoError(p.t, p.command.Process.Signal(signal))
}

// stop ends the server with SIGTERM or SIGKILL, and returns its exit code.
func (p *process) stop(signal syscall.Signal) int {
	p.t.Helper()
	p.signal(signal)
	<-p.exited
	return p.command.ProcessState.ExitCode()
}

// run runs a client command beside the server, and returns all that it printed.
func (p *process) run(args ...string) (string, error) {
	printed, err := hookonce(p.t, p.dir, args...).CombinedOutput()
	return string(printed), err
}

type answer struct {
	status int
	header http.Header
	body   string
}

func exchange(request *http.Request) (answer, error) {
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header, string(body)}, err
}

func stripeEvent(id string) []byte {
	return fmt.Appendf(nil, `{"id":%q,"object":"event","type":"charge.succeeded","data":{"object":{"amount":100}}}`, id)
}

// post sends a body to the source named stripe, signed by Stripe's own helper.
func (p *process) post(ctx context.Context, body []byte) (answer, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.hooks+"/hooks/stripe", bytes.NewReader(body))
	if err != nil {
		return answer{}, err
	}
	signed := webhook.GenerateTestSignedPayload(&webhook.UnsignedPayload{Payload: body, Secret: testSecret})
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Stripe-Signature", signed.Header)
	return exchange(request)
}

// accept posts a body that must get a 200, and returns hookonce's ID for it.
func (p *process) accept(body []byte) string {
	p.t.Helper()
	got, err := p.post(p.t.Context(), body)
	require.NoError(p.t, err)
	require.Equal(p.t, http.StatusOK, got.status, got.body)
	var receipt struct{ ID string }
	require.NoError(p.t, json.Unmarshal([]byte(got.body), &receipt))
	return receipt.ID
}

// api calls the admin listener with the token.
func (p *process) api(method, path string) answer {
	p.t.Helper()
	request, err := http.NewRequestWithContext(p.t.Context(), method, p.admin+path, nil)
	require.NoError(p.t, err)
	request.Header.Set("Authorization", "Bearer "+testToken)
	got, err := exchange(request)
	require.NoError(p.t, err)
	return got
}

// output collects what a process writes, and lets a test wait for it.
type output struct {
	mu      sync.Mutex
	text    strings.Builder
	written chan struct{}
}

func (o *output) Write(data []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.written != nil {
		close(o.written)
		o.written = nil
	}
	return o.text.Write(data)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// await returns once the text has been written so many times.
func (o *output) await(t testing.TB, text string, times int) {
	t.Helper()
	for deadline := time.After(patience); ; {
		o.mu.Lock()
		if o.written == nil {
			o.written = make(chan struct{})
		}
		seen, written := strings.Count(o.text.String(), text), o.written
		o.mu.Unlock()
		if seen >= times {
			return
		}
		select {
		case <-written:
		case <-deadline:
			require.FailNow(t, "never written", "%q, %d times", text, times)
		}
	}
}

// call is one request that a sink got.
type call struct {
	header http.Header
	body   []byte
}

// sink is a target that hands its requests to the test.
type sink struct {
	*httptest.Server
	calls chan call
}

// startSink answers with what reply returns, or with 200 if reply is nil.
func startSink(t testing.TB, reply func(call) int) *sink {
	t.Helper()
	s := &sink{calls: make(chan call, 1<<16)}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		got := call{r.Header, body}
		s.calls <- got
		if reply != nil {
			w.WriteHeader(reply(got))
		}
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *sink) next(t testing.TB) call {
	t.Helper()
	select {
	case got := <-s.calls:
		return got
	case <-time.After(patience):
		require.FailNow(t, "the target got no request")
		return call{}
	}
}
