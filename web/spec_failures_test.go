package web_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"postmq/core"
	"postmq/web/webtest"
)

// initialize sends one MCP request by hand, since a client that is refused tries another.
func (s scene) initialize(from webtest.Endpoint, credential string) webtest.Response {
	s.t.Helper()
	return from.Do(webtest.Request{
		Method: "POST", Path: "/mcp", Credential: credential,
		Header: http.Header{"Accept": {"application/json, text/event-stream"}},
		Body: `{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params":
			{"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}}`,
	})
}

func failTimes(n int, from webtest.Endpoint) {
	for range n {
		from.Client(core.ViaREST, "pmq_mistyped").Call("whoami", nil).Refused(core.Unauthenticated)
	}
}

// aliceFrom calls with a valid credential, through the proxy, from an address.
func (s scene) aliceFrom(address string) webtest.Response {
	s.t.Helper()
	return s.alice.At(s.From(address)).REST().Call("whoami", nil)
}

func TestMoreThanSixtyFailuresBlockAnAddressForFiveMinutes(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	failTimes(60, s.Endpoint)
	s.whoami(s.alice.Credential).OK()
	failTimes(1, s.Endpoint)
	blocked := s.whoami(s.alice.Credential).Refused(core.RateLimited).HasHeader("Retry-After", "300")
	if details := blocked.Find("error.details"); details != nil {
		t.Errorf("over REST the refusal has the details %s", details)
	}

	s.Clock.Advance(5*time.Minute - time.Millisecond)
	for range 61 { // Retrying does not lengthen the block.
		s.whoami("pmq_mistyped").Refused(core.RateLimited).HasHeader("Retry-After", "1")
	}
	s.Clock.Advance(time.Millisecond)
	s.whoami(s.alice.Credential).OK()
}

func TestFailuresAreCountedInAnySixtySecondWindow(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	failTimes(30, s.Endpoint)
	s.Clock.Advance(59 * time.Second)
	failTimes(30, s.Endpoint)
	s.Clock.Advance(time.Second)
	failTimes(30, s.Endpoint)
	s.whoami(s.alice.Credential).OK()
	s.Clock.Advance(58 * time.Second)
	failTimes(1, s.Endpoint)
	s.whoami(s.alice.Credential).Refused(core.RateLimited)
}

func TestOnlyAuthenticationFailuresCount(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	frozen, narrow := s.team.Agent("frozen"), s.team.Agent("narrow", core.ScopeAck)
	s.admin.Call("freeze_ai_account", accountOf(frozen)).OK()
	failTimes(60, s.Endpoint) // One more would block.
	for _, via := range webtest.Transports {
		s.alice.Over(via).Call("whoami", nil).OK()
		frozen.Over(via).Call("whoami", nil).Refused(core.Frozen)
		narrow.Over(via).Call("send", noteToAlice).Refused(core.ScopeInsufficient)
	}
	s.initialize(s.Endpoint, "").HasStatus(401)
	s.whoami(s.alice.Credential).OK()
}

func TestMissingHeaderCountsOverREST(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	failTimes(60, s.Endpoint)
	s.whoami("").Refused(core.Unauthenticated)
	s.whoami(s.alice.Credential).Refused(core.RateLimited)
}

func TestRejectedCredentialCountsOverMCPWhoseBlockHasDetails(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	connected := s.alice.MCP()
	connected.Call("whoami", nil).OK()
	for range 61 {
		s.initialize(s.Endpoint, "pmq_"+core.NewToken()).Refused(core.Unauthenticated)
	}
	for _, r := range []webtest.Response{s.initialize(s.Endpoint, s.alice.Credential), connected.Call("whoami", nil)} {
		r.HasStatus(429).Refused(core.RateLimited).HasHeader("Retry-After", "300").
			Has("error.details", core.JSON(`{"bucket":"source_ip","retry_after_seconds":300}`))
	}
	s.initialize(s.Endpoint, "").HasStatus(401) // It presents nothing, so it gets the challenge.
	s.whoami(s.alice.Credential).Refused(core.RateLimited)
}

func TestBehindATrustedProxyOnlyTheFailingClientIsBlocked(t *testing.T) {
	t.Parallel()
	s := newSceneWith(t, webtest.Options{TrustLoopback: true})
	for i := range 61 {
		// Only the entry that the proxy added can be believed.
		failTimes(1, s.From(fmt.Sprintf("198.51.100.%d, 192.0.2.1", i)))
	}
	s.aliceFrom("192.0.2.1").Refused(core.RateLimited)
	s.aliceFrom("::ffff:192.0.2.1").Refused(core.RateLimited)
	s.initialize(s.From("192.0.2.1"), s.alice.Credential).Refused(core.RateLimited)
	for _, address := range []string{"192.0.2.2", "198.51.100.1", ""} {
		s.aliceFrom(address).OK()
	}
}

func TestForwardingHeaderFromAnUntrustedPeerIsIgnored(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	for i := range 61 {
		failTimes(1, s.From(fmt.Sprintf("192.0.2.%d", i)))
	}
	s.aliceFrom("198.51.100.1").Refused(core.RateLimited)
}

func TestIPv6FailuresCountByTheirSlash64(t *testing.T) {
	t.Parallel()
	s := newSceneWith(t, webtest.Options{TrustLoopback: true})
	for i := range 61 {
		failTimes(1, s.From(fmt.Sprintf("2001:db8:0:1:%x::1", i)))
	}
	s.aliceFrom("2001:db8:0:1:ffff::9").Refused(core.RateLimited)
	s.aliceFrom("2001:db8:0:2::1").OK()
}
