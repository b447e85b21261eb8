//go:build browser

package browsertest_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	"postmq/core"
	"postmq/web/browsertest"
	"postmq/web/webtest"
)

func TestConsentFromSignInToDisconnect(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	w := s.Workspace()
	w.Project("Billing")
	s.Workspace() // The owner then has a choice of two.
	callback := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "Back at the client") }))
	t.Cleanup(callback.Close)
	client := s.RegisterAs(`{"client_name": "Claude Code", "redirect_uris": ["` + callback.URL + `/callback"]}`)

	// A faulty request leaves the site straight from the sign-in form, which form-action would block.
	faulty := client.Query()
	faulty.Del("code_challenge")
	b := browsertest.Open(t, s.URL).Go("/oauth/authorize?" + faulty.Encode())
	b.Fill("Email", webtest.OwnerEmail).Fill("Password", webtest.OwnerPassword).Click("Sign in").Sees("Back at the client")

	b.Go("/oauth/authorize?" + client.Query().Encode()).Inspect("consent").Press("Send messages").Click("Approve").Sees("Back at the client")
	back, err := url.Parse(b.Path())
	if err != nil {
		t.Fatal(err)
	}
	agent := s.Holding(client, client.Exchange(back.Query().Get("code"))).REST()
	agent.Call("send", webtest.Args{"to": "claude-code", "payload": 1}).Refused(core.ScopeInsufficient)
	b.Go("/connections").Click("Claude Code").Inspect("grant").Press("Disconnect").Click("Disconnect").Sees("It was disconnected")
	agent.Call("whoami", nil).Refused(core.Unauthenticated)

	code := client.Post("/oauth/device_authorization", nil).OK().String("user_code")
	b.Go("/device").Fill("Code", code).Inspect("device").Click("Continue").Inspect("device-consent")
	b.Click("Approve").Sees("Device approved").Inspect("device-approved")
}
