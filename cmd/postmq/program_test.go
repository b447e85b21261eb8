//go:build unix

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"postmq/core"
	"postmq/web/webtest"
)

// asProgram makes the test binary be the program, so that it is built once and
// has the race detector when the tests do.
const asProgram = "RUN_AS_POSTMQ"

func TestMain(m *testing.M) {
	if os.Getenv(asProgram) == "" {
		os.Exit(m.Run())
	}
	main()
}

// settings are environment variables, as NAME=value.
type settings []string

func inDataDir(dir string) settings { return settings{"POSTMQ_DATA_DIR=" + dir} }

// process is one run of the program.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr output
	exited         chan struct{}
}

type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

func (s settings) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, os.Args[0], args...)
	for _, variable := range os.Environ() {
		if !strings.HasPrefix(variable, "POSTMQ_") {
			cmd.Env = append(cmd.Env, variable)
		}
	}
	cmd.Env = append(append(cmd.Env, asProgram+"=1", "GORACE=atexit_sleep_ms=0", "POSTMQ_LISTEN=127.0.0.1:0"), s...)
	return cmd
}

func (s settings) start(t *testing.T, stdin string, args ...string) *process {
	t.Helper()
	p := &process{t: t, cmd: s.command(t.Context(), args...), exited: make(chan struct{})}
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = strings.NewReader(stdin), &p.stdout, &p.stderr
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait() // The exit code says what it would.
		close(p.exited)
	}()
	t.Cleanup(func() {
		<-p.exited
		if log := p.stderr.String(); strings.Contains(log, "DATA RACE") {
			t.Error(log)
		}
	})
	return p
}

// run runs a command that must succeed, and returns what it printed.
func (s settings) run(t *testing.T, args ...string) string {
	t.Helper()
	return s.start(t, "", args...).exits(0, "").stdout.String()
}

// exits waits for the end, and checks the exit code and a part of the standard error.
func (p *process) exits(code int, saying string) *process {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(time.Minute):
		p.t.Fatalf("%v is still running:\n%s", p.cmd.Args[1:], &p.stderr)
	}
	if got := p.cmd.ProcessState.ExitCode(); got != code || !strings.Contains(p.stderr.String(), saying) {
		p.t.Fatalf("%v exited with %d, want %d and %q:\n%s", p.cmd.Args[1:], got, code, saying, &p.stderr)
	}
	return p
}

func (p *process) signal(signal syscall.Signal) *process {
	p.t.Helper()
	if err := p.cmd.Process.Signal(signal); err != nil {
		p.t.Fatal(err)
	}
	return p
}

// server is a run of `postmq serve` that has printed its banner.
type server struct {
	*process
	webtest.Endpoint
}

var servingAt = regexp.MustCompile(`serving at (\S+)\n`)

func (s settings) serve(t *testing.T, args ...string) server {
	t.Helper()
	p := s.start(t, "", append([]string{"serve"}, args...)...)
	for {
		if banner := servingAt.FindStringSubmatch(p.stdout.String()); banner != nil {
			return server{p, webtest.At(t, banner[1])}
		}
		select {
		case <-p.exited:
			t.Fatalf("serve exited:\n%s", &p.stderr)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (s server) stop() {
	s.t.Helper()
	s.HTTP.CloseIdleConnections()
	s.signal(syscall.SIGTERM).exits(0, "stopped")
}

func (s server) as(credential string) webtest.Client { return s.Client(core.ViaREST, credential) }

// agent creates an AI account through the API, and returns its credential.
func (s server) agent(admin createdWorkspace, name string) string {
	s.t.Helper()
	client := s.as(admin.Credential)
	id := client.Call("create_ai_account", webtest.Args{"friendly_name": name}).OK().String("ai_account.ai_account_id")
	issue := webtest.Args{"ai_account_id": id, "tier": "operational", "scopes": []string{"send", "get_pending", "ack"}}
	return client.Call("issue_credential", issue).OK().String("plaintext")
}

type createdWorkspace struct {
	ID         string `json:"workspace_id"`
	UserID     string `json:"user_id"`
	AccountID  string `json:"ai_account_id"`
	Credential string `json:"credential"`
}

func (s settings) startCreating(t *testing.T, password string) *process {
	t.Helper()
	return s.start(t, password, "admin", "create-workspace", "--name", "Acme", "--owner-email", webtest.OwnerEmail, "--password-stdin", "--json")
}

func (p *process) created() (made createdWorkspace) {
	p.t.Helper()
	if err := json.Unmarshal([]byte(p.exits(0, "").stdout.String()), &made); err != nil {
		p.t.Fatalf("%v in %s", err, &p.stdout)
	}
	return made
}

func (s settings) createWorkspace(t *testing.T) createdWorkspace {
	t.Helper()
	return s.startCreating(t, webtest.OwnerPassword+"\n").created()
}
