// Package pgtest runs a throwaway PostgreSQL for tests, from the machine's
// own binaries.
package pgtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
)

// Server is a PostgreSQL that lives as long as the test that started it.
type Server struct {
	// Password is the superuser's, and is part of every URL.
	Password string

	bin, dir, port string
	settings       []string
	account        *syscall.Credential
	process        *os.Process
	exited         chan struct{}
}

// Start runs a new server on a free loopback port, with settings such as
// "fsync=off". Without PostgreSQL it skips the test, or fails it if CI=true.
func Start(t testing.TB, settings ...string) *Server {
	t.Helper()
	s := &Server{Password: rand.Text(), bin: binaries(t), settings: settings}
	var err error
	s.dir, err = os.MkdirTemp("", "pgtest") // another user could not enter t.TempDir
	require.NoError(t, err)
	t.Cleanup(func() {
		s.Crash()
		os.RemoveAll(s.dir)
	})
	if os.Geteuid() == 0 {
		s.account = nobody(t)
		require.NoError(t, os.Chown(s.dir, int(s.account.Uid), int(s.account.Gid)))
	}

	initdb := s.command("initdb", "--no-sync", "--locale=C", "--encoding=UTF8",
		"--username=postgres", "--auth=md5", "--pwfile=password")
	passwordFile := filepath.Join(s.dir, "password")
	require.NoError(t, os.WriteFile(passwordFile, []byte(s.Password), 0o600))
	require.NoError(t, os.Chmod(passwordFile, 0o644)) // the directory keeps others out
	output, err := initdb.CombinedOutput()
	require.NoError(t, err, "initdb: %s", output)

	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s.port = strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
	listener.Close()
	s.Restart(t)
	return s
}

// Database creates an empty database and returns its URL, which has a query.
func (s *Server) Database(t testing.TB) string {
	t.Helper()
	name := "test_" + strings.ToLower(rand.Text())
	Exec(t, s.url("postgres"), "CREATE DATABASE "+name)
	return s.url(name)
}

// Exec runs SQL on a connection of its own.
func Exec(t testing.TB, url, sql string) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	defer conn.Close(context.Background())
	_, err = conn.Exec(t.Context(), sql)
	require.NoError(t, err)
}

// Stop shuts the server down cleanly, dropping its connections.
func (s *Server) Stop() { s.end(syscall.SIGINT) }

// Crash ends the server at once, so that it must recover from its log.
func (s *Server) Crash() { s.end(syscall.SIGQUIT) }

// Restart stops the server if it runs, and starts it on the same port.
func (s *Server) Restart(t testing.TB) {
	t.Helper()
	s.Stop()
	// Some outgoing connection may hold the port for a moment.
	for deadline := time.Now().Add(time.Minute); !s.launch(t, deadline); time.Sleep(100 * time.Millisecond) {
		require.True(t, time.Now().Before(deadline), "PostgreSQL did not start:\n%s", s.Log())
	}
}

// Log is what the server has logged so far.
func (s *Server) Log() string {
	log, _ := os.ReadFile(filepath.Join(s.dir, "log"))
	return string(log)
}

// launch reads readiness from the server's own files, so it never connects to
// a stranger on the same port.
func (s *Server) launch(t testing.TB, deadline time.Time) bool {
	args := []string{"-h", "127.0.0.1", "-p", s.port, "-k", ""}
	for _, setting := range s.settings {
		args = append(args, "-c", setting)
	}
	log, err := os.OpenFile(filepath.Join(s.dir, "log"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	require.NoError(t, err)
	defer log.Close()
	server := s.command("postgres", args...)
	server.Stderr = log
	require.NoError(t, server.Start())
	exited := make(chan struct{})
	s.process, s.exited = server.Process, exited
	go func() {
		_ = server.Wait() // the log says why
		close(exited)
	}()

	for time.Now().Before(deadline) {
		status, _ := os.ReadFile(filepath.Join(s.dir, "data", "postmaster.pid"))
		if strings.HasPrefix(string(status), fmt.Sprintln(s.process.Pid)) && strings.Contains(string(status), "\nready") {
			return true
		}
		select {
		case <-exited:
			return false
		case <-time.After(10 * time.Millisecond):
		}
	}
	return false
}

func (s *Server) end(signal syscall.Signal) {
	if s.process != nil {
		_ = s.process.Signal(signal) // fails only if it has ended already
		<-s.exited
		s.process = nil
	}
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://postgres:%s@127.0.0.1:%s/%s?sslmode=disable", s.Password, s.port, database)
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(s.bin, program), append([]string{"-D", "data"}, args...)...)
	command.Dir = s.dir
	command.Env = []string{"LC_ALL=C", "PATH=" + os.Getenv("PATH")}
	command.SysProcAttr = &syscall.SysProcAttr{Credential: s.account}
	endWithParent(command.SysProcAttr)
	return command
}

func binaries(t testing.TB) string {
	t.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if onPath, err := exec.LookPath("initdb"); err == nil {
		found = append(found, onPath)
	}
	if len(found) == 0 {
		const notice = "PostgreSQL is not installed: initdb is neither on PATH nor under /usr/lib/postgresql"
		if os.Getenv("CI") == "true" {
			t.Fatal(notice)
		}
		t.Skip(notice)
	}
	initdb, err := filepath.EvalSymlinks(found[len(found)-1])
	require.NoError(t, err)
	return filepath.Dir(initdb)
}

// nobody is who runs the server for root, as PostgreSQL refuses to be root.
func nobody(t testing.TB) *syscall.Credential {
	account, err := user.Lookup("nobody")
	require.NoError(t, err)
	uid, err := strconv.Atoi(account.Uid)
	require.NoError(t, err)
	gid, err := strconv.Atoi(account.Gid)
	require.NoError(t, err)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}
