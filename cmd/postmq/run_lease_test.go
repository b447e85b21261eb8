//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"postmq/core"
	"postmq/core/claim"
	"postmq/core/oauth"
	"postmq/handlers/cli"
	"postmq/web/webtest"
)

func TestRunRenewsAndStopsBeforeItsDeadline(t *testing.T) {
	y := openYard(t)
	// The proxy shortens each lease to seconds, moves the server's clock by most of a TTL, and in the end falls silent.
	const lasts, renewalsAnswered = 4 * time.Second, 3
	var renewals atomic.Int32
	var deadline atomic.Pointer[time.Time]
	target, _ := url.Parse(y.URL)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	proxy.ModifyResponse = func(r *http.Response) error {
		var renewed claim.Renewed
		if !strings.HasSuffix(r.Request.URL.Path, "/renew") || r.StatusCode != http.StatusOK {
			return nil
		}
		if err := json.NewDecoder(r.Body).Decode(&renewed); err != nil {
			return err
		}
		renewed.ExpiresAt = core.At(renewed.Now.Std().Add(lasts))
		body, err := core.Marshal(renewed)
		r.Body = io.NopCloser(bytes.NewReader(body))
		r.Header.Del("Content-Length")
		deadline.Store(new(time.Now().Add(lasts)))
		if renewals.Add(1) < renewalsAnswered {
			y.Clock.Advance(core.AccessTokenLifetime * 2 / 3)
		}
		return err
	}
	back := make(chan struct{})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if renewals.Load() >= renewalsAnswered {
			select {
			case <-back:
			case <-t.Context().Done():
			}
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(front.Close)

	env := clientOf(t, front.URL, "")
	login := env.start(t, "", "login")
	approval := oauth.ApproveDeviceInput{
		UserCode: oauth.UserCode{Typed: login.awaits(`[A-Z]{4}-[A-Z]{4}`)},
		Consent:  oauth.Consent{FriendlyName: "laptop", Scopes: core.Scopes{core.ScopeClaim}},
	}
	if _, err := core.Do(t.Context(), y.team.Person(core.Person{Role: core.Owner}), y.OAuth.ApproveDevice(), approval); err != nil {
		t.Fatal(err)
	}
	login.exits(0, "")

	run := env.under(t, "db", lingering, "--ttl", "1h", "--grace", "0.5")
	child := run.child()
	// The last renewal comes after the first access token has expired.
	webtest.Eventually(t, "the claim is renewed", func() bool { return renewals.Load() == renewalsAnswered })
	var lastSeen time.Time
	webtest.Eventually(t, "the command is stopped", func() bool {
		now := time.Now()
		if gone(child) {
			return true
		}
		lastSeen = now
		return false
	})
	if lastSeen.IsZero() || lastSeen.After(*deadline.Load()) {
		t.Errorf("the command was last seen at %v, with its deadline at %v", lastSeen, deadline.Load())
	}
	close(back)
	run.exits(cli.ExitClaimLost, "could not be renewed in time")
}
