package web_test

import (
	"postmq/core"
	"postmq/core/workspace"
	"postmq/web/webtest"
)

func (st *stage) policy() webtest.Args {
	policy, err := core.Do(st.t.Context(), st.workspace.Person(core.Person{Role: core.Owner}), st.server.Catalog.Workspace.PublishPolicy(),
		workspace.PublishPolicyInput{ProjectID: st.project, Title: "Reviews", Body: "Ask first."})
	if err != nil {
		st.t.Fatal(err)
	}
	return webtest.Args{"policy_id": policy.ID, "version": policy.Version}
}
