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

func onProject(args func(*stage) webtest.Args) contract {
	return contract{scopes: core.Scopes{core.ScopeManageProjects}, args: args, otherWorkspace: core.NotFound, otherProject: core.Forbidden}
}

func (st *stage) home() webtest.Args { return webtest.Args{"project_id": st.project} }

func (st *stage) advisory() webtest.Args {
	advisory, err := core.Do(st.t.Context(), st.server.Core.InstallationCall(), st.server.Catalog.Workspace.PublishAdvisory(),
		workspace.AdvisoryInput{Title: new("Upgrade tonight")})
	if err != nil {
		st.t.Fatal(err)
	}
	return webtest.Args{"advisory_id": advisory.ID, "revision": advisory.Revision}
}
