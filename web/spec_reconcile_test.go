package web_test

import (
	"testing"
	"time"

	"postmq/core"
	"postmq/web/webtest"
)

func TestABurstOnEachOfTwoInstancesIsRepaidAsALongerWait(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	alice := s.Workspace().SetLimits(core.Limits{Send: new(50)}).Agent("alice")
	here, there := alice.REST(), alice.At(s.Peer().Endpoint).MCP()
	burst := make([]webtest.Args, 100)
	for i := range burst {
		burst[i] = webtest.Args{"to": "alice", "payload": i}
	}
	there.Call("whoami", nil).OK()
	here.Call("send_batch", webtest.Args{"messages": burst}).OK()
	there.Call("send_batch", webtest.Args{"messages": burst}).OK()

	// Alone, the next token would come in 1.2 s. With a burst of debt it takes two minutes more.
	waits := func(client webtest.Client, seconds int) func() bool {
		return func() bool {
			return client.Call("send", burst[0]).Refused(core.RateLimited).Int("error.details.retry_after_seconds") == seconds
		}
	}
	webtest.Eventually(t, "the debt to show", func() bool { return waits(here, 122)() || waits(there, 122)() })
	s.Clock.Advance(time.Minute)
	// Until it has heard, an instance may have a token to give, so this only reads.
	for _, client := range []webtest.Client{here, there} {
		webtest.Eventually(t, "both instances to carry the debt", func() bool {
			return client.Call("whoami", nil).OK().Int("limits.send.remaining") == 0
		})
		if !waits(client, 62)() {
			t.Error("the debt was not repaid at the rate of the limit")
		}
	}
}
