package workspace_test

import (
	"testing"

	"postmq/core"
	"postmq/web/webtest"
)

// do runs an operation that must succeed.
func do[In, Out any](t *testing.T, call *core.Call, op core.Op[In, Out], in In) Out {
	t.Helper()
	out, err := core.Do(t.Context(), call, op, in)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func owner(s *webtest.Server, w *webtest.Workspace) *core.Call {
	return w.Person(core.Person{Role: core.Owner, SteppedUpAt: s.Core.Now()})
}
