//go:build unix

package main

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"postmq/core/coretest"
	"postmq/web/webtest"
)

func TestAKillBetweenCommitAndDeliveryLosesNoEvent(t *testing.T) {
	t.Parallel()
	env := append(inDataDir(coretest.DataDir(t)), "POSTMQ_WEBHOOK_ALLOW_NETWORKS=127.0.0.1")
	first := env.serve(t)
	made := env.createWorkspace(t)
	alice, admin := first.as(first.agent(made, "alice")), first.as(made.Credential)
	receiver := webtest.Receive(t)
	receiver.Hang()
	created := admin.Call("create_webhook", webtest.Args{"url": receiver.URL, "event_types": []string{"message.sent"}}).OK()

	// More than can be in flight, so that the kill finds some being sent and some not yet.
	missing := map[string]bool{}
	for range 30 {
		missing[alice.Call("send", webtest.Args{"to": "alice", "payload": 1}).OK().String("message_id")] = true
	}
	receiver.Await(1)
	rotated := admin.Call("rotate_webhook_secret", webtest.Args{"webhook_id": created.String("webhook.webhook_id")}).OK()
	first.signal(syscall.SIGKILL).exits(-1, "")
	unanswered := receiver.Count()

	receiver.AnswerWith(http.StatusOK, "")
	second := env.serve(t)
	webtest.Eventually(t, "every event has come, signed with both secrets", func() bool {
		for _, request := range receiver.Await(0)[unanswered:] {
			if request.SignedWith(created.String("secret")) && request.SignedWith(rotated.String("secret")) {
				delete(missing, request.String("data.message_id"))
			}
		}
		return len(missing) == 0
	})
	second.stop()
	if log := first.stderr.String() + second.stderr.String(); strings.Contains(log, "path-secret") || strings.Contains(log, "whsec_") {
		t.Errorf("a secret is in the log:\n%s", log)
	}
}
