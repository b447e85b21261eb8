//go:build browser

package browsertest_test

import (
	"testing"

	"postmq/web/browsertest"
	"postmq/web/webtest"
)

func TestResources(t *testing.T) {
	t.Parallel()
	s := webtest.Start(t, webtest.Options{})
	w := s.Workspace().Unlimited()
	b := browsertest.OpenAs(t, w.Owner()).Go("/resources").Sees("No resources yet").Inspect("resources-empty")

	host, trainer, tester := w.Agent("gpu-host").REST(), w.Agent("trainer").REST(), w.Agent("tester").REST()
	gpu := host.Call("register_resource", webtest.Args{"display_name": "A100 in rack 2", "kind": "gpu", "identity_crosscheck": "1324-0077"}).
		OK().String("resource.resource_id")
	b.Go("/resources/"+gpu).Fill("AI account", "gpu-host").Fill("Role", "Maintainer").Click("Grant role").Sees("The role was granted.")
	host.Call("register_resource", webtest.Args{"display_name": "Slice 1", "kind": "mig", "parent_resource_id": gpu}).OK()
	host.Call("update_resource", webtest.Args{"resource_id": gpu, "health": "healthy", "telemetry": webtest.Args{"celsius": 61}}).OK()
	tester.Call("claim", webtest.Args{"resource_name": "staging-db"}).OK()
	trainer.Call("claim", webtest.Args{"resource_id": gpu, "holder_instance": "build-7:4120", "job": webtest.Args{"command": "train.py"}}).OK()
	tester.Call("claim", webtest.Args{"resource_id": gpu, "max_wait_seconds": 3600}).OK()

	b.Go("/resources").Click("A100 in rack 2").Press("Revoke").Click("Revoke").Sees("The claim was revoked.").
		Press("Revoke").Fill("Reason", "Wrong dataset").Click("Revoke").Sees("Wrong dataset", "Reconciling")
	w.Agent("evaluator").REST().Call("claim", webtest.Args{"resource_id": gpu, "max_wait_seconds": 3600}).OK()
	b.Fill("Label", "Nightly training")
	// The keys that a date control takes depend on the browser's language.
	browsertest.Eval[string](b, `document.querySelector("[name=starts_at]").value = "2099-01-02T01:00"; document.querySelector("[name=ends_at]").value = "2099-01-02T05:00"`)
	b.Click("Add window").Sees("2 Jan 2099, 01:00").Inspect("resource")
	b.Go("/resources").Sees("is reconciling").Inspect("resources")
	b.Go("/").Sees("A100 in rack 2 is reconciling").Click("Open").Press("Override").Click("Override").Sees("The slot was freed.", "Granted")
}
