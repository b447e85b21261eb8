package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// postmqServer is the real program, with its embedded database in a temporary directory.
type postmqServer struct {
	program, dataDir, address string
	process                   *exec.Cmd
	credentials               [clientCount]string
	newTransport              func(*conn) (transport, error)
}

// buildPostMQ builds the program in the parent directory, into dir.
func buildPostMQ(ctx context.Context, dir string) (string, error) {
	path := filepath.Join(dir, "postmq")
	build := exec.CommandContext(ctx, "go", "build", "-C", "..", "-o", path, "./cmd/postmq")
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return "", fmt.Errorf("build postmq (run this from bench/, or give --postmq): %w", err)
	}
	return path, nil
}

func startPostMQ(ctx context.Context, program string, newTransport func(*conn) (transport, error)) (system, error) {
	dataDir, err := os.MkdirTemp("", "postmq-bench-")
	if err != nil {
		return nil, err
	}
	s := &postmqServer{program: program, dataDir: dataDir, newTransport: newTransport}
	if err = s.serve(ctx); err == nil {
		err = s.populate(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// command leaves out the caller's settings, which could name a real database or change a default.
func (s *postmqServer) command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, s.program, append(args, "--data-dir", s.dataDir)...)
	command.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return strings.HasPrefix(variable, "POSTMQ_") || strings.HasPrefix(variable, "GOGC=")
	})
	command.Stderr = os.Stderr
	return command
}

func (s *postmqServer) serve(ctx context.Context) error {
	// Only Close ends the server, so that it always stops its database first.
	process := s.command(context.WithoutCancel(ctx), "serve", "--listen", "127.0.0.1:0", "--log-level", "warn")
	banner, err := process.StdoutPipe()
	if err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return err
	}
	s.process = process
	for lines := bufio.NewScanner(banner); lines.Scan(); {
		if _, address, found := strings.Cut(lines.Text(), "serving at http://"); found {
			s.address = address
			return nil
		}
	}
	return errors.New("postmq serve ended before it was serving")
}

func (s *postmqServer) populate(ctx context.Context) error {
	create := s.command(ctx, "admin", "create-workspace", "--name", "bench", "--owner-email", "bench@example.com", "--password-stdin", "--json")
	create.Stdin = strings.NewReader("used by nobody at all")
	printed, err := create.Output()
	if err != nil {
		return fmt.Errorf("create-workspace: %w", err)
	}
	var workspace struct {
		ID         string `json:"workspace_id"`
		Credential string `json:"credential"`
	}
	if err := json.Unmarshal(printed, &workspace); err != nil {
		return err
	}

	const most = "1000000000"
	raise := s.command(ctx, "admin", "set-limits", "--workspace", workspace.ID,
		"--send", most, "--get-pending", most, "--protocol", most, "--aggregate", most)
	if err := raise.Run(); err != nil {
		return fmt.Errorf("set-limits: %w", err)
	}

	admin, err := dial(ctx, s.address, workspace.Credential)
	if err != nil {
		return err
	}
	defer admin.Close()
	var accounts [inboxCount][]byte
	for inbox := range accounts {
		reply, err := admin.post("/v1/ai-accounts", nil, fmt.Appendf(nil, `{"friendly_name":%q}`, inboxName(inbox)))
		if err != nil {
			return err
		}
		account, _ := field(reply, `"ai_account_id":"`, '"')
		accounts[inbox] = slices.Clone(account)
	}
	for number := range s.credentials {
		reply, err := admin.post("/v1/credentials", nil, fmt.Appendf(nil,
			`{"ai_account_id":%q,"tier":"operational","scopes":["send","get_pending","ack"]}`, accounts[inboxOf(number)]))
		if err != nil {
			return err
		}
		plaintext, _ := field(reply, `"plaintext":"`, '"')
		s.credentials[number] = string(plaintext)
	}
	return nil
}

func inboxName(inbox int) string { return "inbox-" + strconv.Itoa(inbox) }

func (s *postmqServer) Connect(ctx context.Context, number int) (client, error) {
	c, err := dial(ctx, s.address, s.credentials[number])
	if err != nil {
		return nil, err
	}
	via, err := s.newTransport(c)
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return &postmqClient{transport: via, messageHead: `{"to":"` + inboxName(inboxOf(number)) + `","payload":`}, nil
}

func (s *postmqServer) Close() (err error) {
	if s.process != nil {
		_ = s.process.Process.Signal(os.Interrupt) // It fails if the server has ended, which Wait reports.
		overdue := time.AfterFunc(time.Minute, func() { _ = s.process.Process.Kill() })
		defer overdue.Stop()
		err = s.process.Wait()
	}
	return errors.Join(err, os.RemoveAll(s.dataDir))
}
