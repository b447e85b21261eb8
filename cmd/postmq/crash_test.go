//go:build unix

package main

import (
	"fmt"
	"os"
	"sync"
	"syscall"
	"testing"

	"postmq/core/coretest"
	"postmq/web/webtest"
)

// ledger holds what the server confirmed to its clients.
type ledger struct {
	mu    sync.Mutex
	sent  map[string]int // The payload of each message.
	acked map[string]bool
}

func (l *ledger) with(use func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	use()
}

// load has the agent send to itself and ack what it gets, until the server stops answering.
func (l *ledger) load(t *testing.T, s server, credential string) (wait func()) {
	post := func(path, body string) (webtest.Response, bool) {
		r, err := s.Try(t.Context(), webtest.Request{Method: "POST", Path: "/v1/messages" + path, Credential: credential, Body: body})
		if err == nil && r.Failed && r.Status != 503 {
			t.Errorf("status %d: %s", r.Status, r.Body)
		}
		return r, err == nil && !r.Failed
	}
	var clients sync.WaitGroup
	for sender := range 8 {
		clients.Go(func() {
			for payload := sender * 1_000_000; ; payload++ {
				r, ok := post("", fmt.Sprintf(`{"to": "alice", "payload": %d}`, payload))
				if !ok {
					return
				}
				l.with(func() { l.sent[r.String("message_id")] = payload })
			}
		})
	}
	for range 4 {
		clients.Go(func() {
			for {
				r, ok := post("/get-pending", `{"max_messages": 2, "wait": 1}`)
				if !ok {
					return
				}
				for _, message := range r.Items("messages") {
					id := message.String("message_id")
					if _, ok := post("/"+id+"/ack", fmt.Sprintf(`{"lease_id": %q}`, message.String("lease_id"))); ok {
						l.with(func() { l.acked[id] = true })
					}
				}
			}
		})
	}
	return clients.Wait
}

func killPostgres(t *testing.T, dir string) {
	t.Helper()
	text, err := os.ReadFile(pidFileIn(dir))
	var pid int
	if err == nil {
		_, err = fmt.Sscan(string(text), &pid)
	}
	if err != nil || pid <= 1 {
		t.Fatalf("find PostgreSQL: %d, %v", pid, err)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
}

func TestKillUnderLoadLosesNoConfirmedSendAndUndoesNoAck(t *testing.T) {
	t.Parallel()
	for name, kill := range map[string]struct{ postmq, postgres bool }{
		"postmq":     {postmq: true},
		"PostgreSQL": {postgres: true},
		"both":       {postmq: true, postgres: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := coretest.DataDir(t)
			env := inDataDir(dir)
			server := env.serve(t)
			made := env.createWorkspace(t)
			const plenty = "=1000000"
			env.run(t, "admin", "set-limits", "--workspace", made.ID, "--send"+plenty, "--get-pending"+plenty, "--protocol"+plenty, "--aggregate"+plenty)
			alice := server.agent(made, "alice")

			confirmed := &ledger{sent: map[string]int{}, acked: map[string]bool{}}
			wait := confirmed.load(t, server, alice)
			webtest.Eventually(t, "the load is under way", func() (busy bool) {
				confirmed.with(func() { busy = len(confirmed.acked) >= 100 })
				return busy
			})
			if kill.postgres {
				killPostgres(t, dir)
			}
			if kill.postmq {
				server.signal(syscall.SIGKILL).exits(-1, "")
			}
			wait()

			if kill.postmq {
				server = env.serve(t)
			}
			webtest.Eventually(t, "the server is ready again", func() bool {
				return !server.Do(webtest.Request{Method: "GET", Path: "/readyz"}).Failed
			})
			confirmed.check(t, server.as(alice))
			server.stop()
		})
	}
}

func (l *ledger) check(t *testing.T, client webtest.Client) {
	t.Logf("%d sends and %d acks were confirmed", len(l.sent), len(l.acked))
	for more := true; more; {
		leased := client.Call("get_pending", webtest.Args{"max_messages": 100}).OK().Strings("messages", "message_id")
		more = len(leased) > 0
		for _, id := range leased {
			if l.acked[id] {
				t.Errorf("%s was acked, and came back", id)
			}
		}
	}
	read := func(id string) webtest.Response {
		return client.Call("get_message", webtest.Args{"message_id": id}).OK()
	}
	for id, payload := range l.sent {
		// The inbox has been drained, so one that is still pending could never be delivered.
		if state := read(id).Has("message.payload", payload).String("message.state"); state != "leased" && state != "acked" {
			t.Errorf("%s is %s", id, state)
		}
	}
	for id := range l.acked {
		read(id).Has("message.state", "acked")
	}
}
