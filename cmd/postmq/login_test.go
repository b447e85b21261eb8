//go:build unix

package main

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"postmq/core"
	"postmq/core/oauth"
	"postmq/core/queue"
	"postmq/handlers/cli"
	"postmq/web/webtest"
)

func TestLoginIsSharedRefreshedAndRevoked(t *testing.T) {
	t.Parallel()
	server := webtest.Start(t, webtest.Options{Queue: queue.Config{KeepAlive: 100 * time.Millisecond}})
	workspace := server.Workspace().Unlimited()

	// The proxy counts token requests, and can act after the server has answered one.
	var exchanges atomic.Int32
	var afterExchange atomic.Pointer[func()]
	target, _ := url.Parse(server.URL)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	proxy.ModifyResponse = func(r *http.Response) error {
		if r.Request.URL.Path == "/oauth/token" {
			exchanges.Add(1)
			if act := afterExchange.Swap(nil); act != nil {
				(*act)()
			}
		}
		return nil
	}
	front := httptest.NewServer(proxy)
	t.Cleanup(front.Close)
	env := clientOf(t, front.URL, "")
	files := func() []string {
		found, _ := filepath.Glob(strings.TrimPrefix(env[0], "HOME=") + "/.config/postmq/logins/*.json")
		return found
	}

	login := env.start(t, "", "login")
	approval := oauth.ApproveDeviceInput{
		UserCode: oauth.UserCode{Typed: login.awaits(`[A-Z]{4}-[A-Z]{4}`)},
		Consent:  oauth.Consent{FriendlyName: "laptop", Scopes: core.DefaultGrantScopes},
	}
	if _, err := core.Do(t.Context(), workspace.Person(core.Person{Role: core.Owner}), server.OAuth.ApproveDevice(), approval); err != nil {
		t.Fatal(err)
	}
	login.exits(0, "").prints("Logged in")
	if info, err := os.Stat(files()[0]); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the tokens are in %v, %v", info, err)
	}
	append(env, "POSTMQ_API_URL="+server.URL).start(t, "", "whoami").exits(cli.ExitUnauthenticated, "no credential")

	// Everything that shares the login outlives its access token, with one refresh in all.
	waiting, session := env.start(t, "", "wait"), env.connect(t, "")
	alice := workspace.Agent("alice")
	awaitListening(t, alice, "laptop")
	exchanges.Store(0)
	server.Clock.Advance(core.AccessTokenLifetime)
	var racing []*process
	for range 4 {
		racing = append(racing, env.start(t, "", "whoami"))
	}
	session.call("whoami", "{}", "laptop")
	for _, p := range racing {
		p.exits(0, "").prints("laptop")
	}
	alice.REST().Call("send", webtest.Args{"to": "laptop", "payload": 1}).OK()
	waiting.exits(0, "").prints("Messages waiting: 1")
	if n := exchanges.Load(); n != 1 {
		t.Errorf("%d refreshes, want 1", n)
	}

	signalDuringRefresh := func(signal syscall.Signal) *process {
		server.Clock.Advance(core.AccessTokenLifetime)
		started := make(chan *process, 1)
		afterExchange.Store(new(func() {
			p := <-started
			if p.signal(signal); signal == syscall.SIGKILL {
				<-p.exited
			}
		}))
		p := env.start(t, "", "get-pending", "--wait", "20", "--correlation-id", "none")
		started <- p
		return p
	}
	signalDuringRefresh(syscall.SIGINT).exits(cli.ExitInterrupted, "")
	env.run(t, "whoami")
	signalDuringRefresh(syscall.SIGKILL).exits(-1, "")
	env.start(t, "", "whoami").exits(cli.ExitUnauthenticated, "run postmq login")
	revoked := func() []string {
		return workspace.Admin.REST().Call("browse_audit_log", webtest.Args{"type": "grant.revoked"}).OK().Strings("events", "type")
	}
	if n := exchanges.Load(); n != 3 || len(revoked()) != 0 {
		t.Errorf("%d refreshes, want 3; revocations: %v", n, revoked())
	}

	env.start(t, "", "logout").exits(0, "").prints("revoked")
	if len(revoked()) != 1 || len(files()) != 0 {
		t.Errorf("after logout, revocations: %v, files: %v", revoked(), files())
	}
}
