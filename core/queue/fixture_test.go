package queue_test

import (
	"context"
	"errors"
	"testing"

	"postmq/core"
	"postmq/core/queue"
	"postmq/web/webtest"
)

// failer is what testing.T and rapid.T share.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func signIn(t failer, server *webtest.Server, agent webtest.Agent) *core.Call {
	t.Helper()
	request := core.Request{RequestID: core.NewID(server.Core.Now()), Via: core.ViaREST}
	call, err := server.Core.Authenticate(context.Background(), request, agent.Credential)
	if err != nil {
		t.Fatalf("authenticate: %v", err)
	}
	return call
}

func must[In, Out any](t failer, op core.Op[In, Out], call *core.Call, in In) Out {
	t.Helper()
	out, err := core.Do(context.Background(), call, op, in)
	if err != nil {
		t.Fatalf("%s: %v", op.Spec.Name, err)
	}
	return out
}

// codeOf returns a refusal's code, or the zero Code for no error.
func codeOf(err error) core.Code {
	if refusal, ok := errors.AsType[*core.Error](err); ok {
		return refusal.Code
	}
	return core.Code{}
}

func receiptOf(m queue.LeasedMessage) queue.Receipt {
	return queue.Receipt{MessageRef: queue.MessageRef{MessageID: m.ID}, LeaseID: m.LeaseID}
}

func note(to string) queue.SendInput { return queue.SendInput{To: to, Payload: core.JSON(`1`)} }

// alone is a server with no background jobs, and an agent who writes to herself.
type alone struct {
	*webtest.Server
	alice *core.Call
	t     *testing.T
}

func startAlone(t *testing.T) alone {
	t.Parallel()
	server := webtest.Start(t, webtest.Options{NoLoops: true})
	return alone{server, signIn(t, server, server.Workspace().Unlimited().Agent("alice")), t}
}
