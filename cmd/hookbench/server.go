package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"os/exec"
	"sync/atomic"
	"syscall"
	"time"
)

// server is a child process under test, which can be killed and started again at one address.
type server struct {
	command               []string
	address, adminAddress string
	configPath, logPath   string
	crashed               func(error) // told of an exit that nobody asked for

	current  atomic.Pointer[process]
	spentCPU atomic.Int64 // by the processes that have exited
}

type process struct {
	*exec.Cmd
	ending atomic.Bool
	exited chan struct{}
}

// freeAddress picks a port below the range that the system hands out, so that no other
// program is given it while the server is down.
func freeAddress() (address string, err error) {
	for range 100 {
		address = fmt.Sprintf("127.0.0.1:%d", 20000+rand.IntN(12000))
		var listener net.Listener
		if listener, err = net.Listen("tcp", address); err == nil {
			return address, listener.Close()
		}
	}
	return "", err
}

// start runs the server and waits until it is ready.
func (s *server) start(ctx context.Context, patience time.Duration) error {
	log, err := os.OpenFile(s.logPath, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	p := &process{Cmd: exec.Command(s.command[0], s.command[1:]...), exited: make(chan struct{})}
	p.Stdout, p.Stderr = log, log
	if err := p.Start(); err != nil {
		return err
	}
	s.current.Store(p)
	go func() {
		_ = p.Wait() // ProcessState tells how it ended
		s.current.Store(nil)
		s.spentCPU.Add(int64(p.ProcessState.UserTime() + p.ProcessState.SystemTime()))
		if !p.ending.Load() {
			s.crashed(s.failure(p))
		}
		close(p.exited)
	}()
	return until(ctx, patience, "the server to be ready", s.ready)
}

func (s *server) ready() bool { return s.status(http.MethodGet, "/readyz") == http.StatusOK }

// status makes a request on a new connection to the webhook listener. Zero means no answer.
func (s *server) status(method, path string) int {
	response, err := call(method, "http://"+s.address+path, "")
	if err != nil {
		return 0
	}
	response.Body.Close()
	return response.StatusCode
}

func call(method, url, token string) (*http.Response, error) {
	request, err := http.NewRequest(method, url, nil)
	if err != nil {
		return nil, err
	}
	request.Close = true
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	return (&http.Client{Timeout: 10 * time.Second}).Do(request)
}

func (s *server) signal(sig os.Signal) error {
	p := s.current.Load()
	if p == nil {
		return errors.New("the server is not running")
	}
	return p.Process.Signal(sig)
}

// kill ends the server with SIGKILL, if it runs.
func (s *server) kill() {
	if p := s.current.Load(); p != nil {
		p.ending.Store(true)
		_ = p.Process.Kill() // fails only if it has just exited
		<-p.exited
	}
}

// stop asks the server to shut down, and fails unless it does so cleanly.
func (s *server) stop(patience time.Duration) error {
	p := s.current.Load()
	if p == nil {
		return nil
	}
	p.ending.Store(true)
	if err := p.Process.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	defer time.AfterFunc(patience, s.kill).Stop()
	<-p.exited
	if !p.ProcessState.Success() {
		return fmt.Errorf("after SIGTERM: %w", s.failure(p))
	}
	return nil
}

func (s *server) log() []byte {
	text, _ := os.ReadFile(s.logPath) // start has created it
	return text
}

func (s *server) failure(p *process) error {
	const shown = 4000
	log := s.log()
	return fmt.Errorf("the server ended with %s; its log ends:\n%s", p.ProcessState, bytes.TrimSpace(log[max(len(log)-shown, 0):]))
}
