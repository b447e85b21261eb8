//go:build unix

package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"postmq/core"
	"postmq/core/queue"
	"postmq/handlers/cli"
	"postmq/web/webtest"
)

// clientOf has a home of its own, so that it finds no real credential.
func clientOf(t *testing.T, url, credential string) settings {
	return settings{"HOME=" + t.TempDir(), "POSTMQ_API_URL=" + url, "POSTMQ_CREDENTIAL=" + credential}
}

func (p *process) prints(parts ...string) *process {
	p.t.Helper()
	for _, part := range parts {
		if !strings.Contains(p.stdout.String(), part) {
			p.t.Errorf("%v did not print %q:\n%s", p.cmd.Args[1:], part, &p.stdout)
		}
	}
	return p
}

func (p *process) awaits(pattern string) (match string) {
	p.t.Helper()
	webtest.Eventually(p.t, "the output has "+pattern, func() bool {
		match = regexp.MustCompile(pattern).FindString(p.stdout.String())
		return match != ""
	})
	return match
}

func awaitListening(t *testing.T, observer webtest.Agent, name string) {
	t.Helper()
	webtest.Eventually(t, name+" is listening", func() bool {
		for _, recipient := range observer.REST().Call("list_recipients", nil).OK().Items("recipients") {
			if recipient.String("friendly_name") == name {
				return string(recipient.JSON("listening")) == "true"
			}
		}
		return false
	})
}

// exactPayload changes if anything on its way decodes and encodes it.
const exactPayload = `{"n":12345678901234567890.10,"s":"<é\u00e9\/\u001b[2J` + "\u009b" + `>"}`

func TestOperationCommands(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t, webtest.Options{Queue: queue.Config{KeepAlive: 100 * time.Millisecond}})
	workspace := server.Workspace().Unlimited()
	aliceAgent, bobAgent := workspace.Agent("alice"), workspace.Agent("bob")
	alice, bob := clientOf(t, server.URL+"/", aliceAgent.Credential), clientOf(t, server.URL, "")
	file := filepath.Join(t.TempDir(), "credential")
	if err := os.WriteFile(file, []byte("\uFEFF"+bobAgent.Credential+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	bob.start(t, "", "whoami").exits(cli.ExitUnauthenticated, "postmq login")
	bob = append(bob, "POSTMQ_CREDENTIAL_FILE="+file)

	waiting := bob.start(t, "", "wait", "--json")
	append(alice, "POSTMQ_TEMPLATE=stray").start(t, exactPayload+"\r\n",
		"send", "--to", "bob", "--payload", "-", "--priority", "HIGH", "--correlation_id", "c", "--subject", "\x1b]0;x\a").exits(0, "")
	waiting.exits(0, "").prints(`"pending":1`)

	shown := alice.run(t, "list_messages", "--limit", "5")
	var leased struct {
		Messages []struct {
			ID    string `json:"message_id"`
			Lease string `json:"lease_id"`
		}
	}
	if err := json.Unmarshal([]byte(bob.start(t, "", "get-pending", "--json").exits(0, "").prints(exactPayload).stdout.String()), &leased); err != nil {
		t.Fatal(err)
	}
	id, lease := leased.Messages[0].ID, leased.Messages[0].Lease
	shown += bob.start(t, "", "get-message", strings.ToLower(id)).exits(0, "").prints("12345678901234567890.10", `\u001b]0;x\u0007`).stdout.String()
	if strings.ContainsAny(shown, "\x1b\a\u009b") {
		t.Errorf("a control character was printed: %q", shown)
	}
	bob.start(t, "", "ack", "--message-id", id, "--lease-id", id, "--json").exits(cli.ExitConflict, "LEASE_NOT_HELD").prints(`"request_id"`)
	bob.start(t, "", "ack-batch", "--ack", `{"message_id": "`+id+`", "lease_id": "`+id+`"}`).exits(cli.ExitConflict, "not held").prints(id)
	bob.start(t, "", "ack-batch", "--ack", `{"message_id": "`+id+`", "lease_id": "`+lease+`"}`).exits(0, "").prints(id)
	bob.start(t, "", "wait", "--timeout", "0.2").exits(cli.ExitNoMail, "no mail")

	admin := clientOf(t, server.URL, workspace.Admin.Credential)
	admin.start(t, "", "issue-credential", "--ai-account-id", bobAgent.AccountID.String(), "--tier", "operational", "--scopes", "send, ack", "--scopes", "nack").
		exits(0, "").prints("pmq_", "ack, nack")
	alice.start(t, "", "list-credentials").exits(cli.ExitForbidden, "administrative")
	alice.start(t, "", "send", "--to", "nobody", "--payload", "1").exits(cli.ExitNotFound, "RECIPIENT_NOT_FOUND")
	alice.start(t, "", "send", "--to", "bob", "--payload", "hello").exits(cli.ExitUsage, "--payload must be one JSON value")
	alice.start(t, "", "validate", "--payload", "7").exits(0, "")
	alice.start(t, "", "validate", "--template", "delivery_notice", "--payload", "7", "--json").exits(cli.ExitUsage, "does not match").prints(`"valid":false`)
	alice.start(t, "", "get-message", "events").exits(cli.ExitUsage, "--message-id")

	carol := workspace.Agent("carol")
	waiting = clientOf(t, server.URL, carol.Credential).start(t, "", "wait")
	awaitListening(t, aliceAgent, "carol")
	workspace.Admin.REST().Call("revoke_credential", webtest.Args{"credential_id": carol.CredentialID}).OK()
	waiting.exits(cli.ExitUnauthenticated, core.Unauthenticated.Name)

	following := bob.start(t, "", "wake-stream")
	following.awaits("connected")
	following.signal(syscall.SIGINT).exits(cli.ExitInterrupted, "interrupted")
}
