package resources_test

import (
	"fmt"
	"html"
	"net/http"
	"regexp"
	"testing"
	"time"

	"postmq/core"
	"postmq/web/webtest"
)

func TestHoldersQueueAndWhatIsStuck(t *testing.T) {
	l := open(t)
	page := "/resources/" + l.gpu
	l.Workspace().Owner().Get("/resources").Shows("No resources yet", "postmq run --resource staging-db").Lacks("gpu-0")
	l.admin.Get("/resources?in_use=true").Shows("Nothing is in use")

	l.admin.Post(page+"/roles", "name", " HOST ", "role", "maintainer").RedirectsTo(page)
	part := l.register(webtest.Args{"display_name": "slice-a", "parent_resource_id": l.gpu})
	l.register(webtest.Args{"display_name": "printer"})
	held := l.claim("trainer", l.gpu, nil)
	l.claim("second", part, nil)
	l.claim("third", l.gpu, nil)
	l.adapter.REST().Call("claim", webtest.Args{"resource_id": l.gpu, "drain": webtest.Args{"deadline_seconds": 600, "reason": "New driver"}}).OK()
	l.adapter.REST().Call("update_resource", webtest.Args{"resource_id": l.gpu, "health": "degraded", "telemetry": webtest.Args{"celsius": 91}}).OK()

	inOrder(t, l.admin.Get(page).Shows("Degraded", `"celsius": 91`, "serial-77", "slice-a", "Blocked by parent"),
		"Holders", "trainer", "Granted", ">1<", "in 3 min", "Queue", "New driver", "second", "third", "No claim has ended yet")
	l.admin.Get("/resources/"+part).Shows("Part of", "gpu-0", "trainer")
	inOrder(t, l.admin.Get("/resources?search=+GPU").Lacks("slice-a", "Stuck"), "gpu-0", "Held", "trainer", ">3<")
	l.admin.Get("/resources?in_use=true").Shows("gpu-0").Lacks("printer")
	l.admin.Get("/resources?search=nothing").Shows("No resources match")
	l.admin.Get("/").Lacks("gpu-0")

	l.quarantine(held, "A process still runs")
	l.admin.Get("/").Shows("Needs attention", "gpu-0 is quarantined", page)
	l.admin.Get("/resources").Shows("Stuck", "is quarantined")
	l.admin.Get(page).Shows("Override", "A process still runs")
	l.Workspace().Owner().Get("/").Lacks("gpu-0")
	l.admin.Post(page+"/claims/"+held+"/override", "reason", "Rebooted").Follow().Shows("The slot was freed.", "No window")
	l.admin.Post(page + "/claims/" + held + "/override").HasStatus(http.StatusConflict).Shows("does not keep this resource")
	l.admin.Get("/").Lacks("gpu-0")
}

func TestHistoryIsPagedWithReceiptsAndReasons(t *testing.T) {
	l := open(t)
	host := l.adapter.REST()
	var last string
	for fence := 1; fence <= 21; fence++ {
		l.Clock.Advance(6 * time.Second)
		last = host.Call("claim", webtest.Args{"resource_id": l.gpu}).OK().String("claim.claim_id")
		host.Call("report_admission", webtest.Args{"claim_id": last, "fence": fence, "result": "admitted"}).OK()
		if fence < 21 {
			receipt := webtest.Args{"cleanup": "verified_clean", "provider": "generic", "detail": fmt.Sprintf("run %d.", fence)}
			host.Call("release_claim", webtest.Args{"claim_id": last, "fence": fence, "receipt": receipt}).OK()
		}
	}
	l.Clock.Advance(time.Hour)
	first := l.admin.Get("/resources/"+l.gpu).Shows("Not renewed in time", "Reconciling", "Verified clean", "run 2.").Lacks("run 1.")
	next := regexp.MustCompile(`href="([^"]+)"[^>]*rel="next"`).FindStringSubmatch(first.HTML)[1]
	l.admin.Get(html.UnescapeString(next)).Shows("run 1.", "First page").Lacks("run 2.")
}

func TestRefusedFormsKeepWhatWasTyped(t *testing.T) {
	l := open(t)
	page := "/resources/" + l.gpu
	l.admin.Post(page+"/roles", "name", "nobody", "role", "maintainer").
		Shows(`value="nobody"`, `value="maintainer" selected`, "No AI account or member is called", `data-live="`+page+`"`)
	l.admin.Post(page+"/roles", "name", "admin@example.com", "role", "adapter").HasStatus(http.StatusBadRequest).Shows("must be an AI account")
	l.admin.Post(page+"/windows", "label", "Nightly", "starts_at", "2099-01-02T10:00", "ends_at", "2099-01-02T09:00").
		HasStatus(http.StatusBadRequest).Shows(`value="Nightly"`, `value="2099-01-02T10:00"`, "End (UTC) must be in the future")
	l.admin.Get("/resources?cursor=junk").HasStatus(http.StatusBadRequest)
	l.admin.Get("/resources/junk").HasStatus(http.StatusNotFound)
}

func TestOnlyTheWorkspacesAdminsChangeAResource(t *testing.T) {
	l := open(t)
	page, held, keeper := "/resources/"+l.gpu, l.claim("trainer", l.gpu, nil), l.team.Account("keeper").String()
	viewer, stranger := l.team.SignedIn("viewer@example.com", core.Viewer), l.Workspace().Owner()
	stranger.Get(page).HasStatus(http.StatusNotFound)
	crossSite := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Sec-Fetch-Site": {"cross-site"}}

	submit := func(event, path string, fields ...string) webtest.Page {
		t.Helper()
		viewer.Get(page).Shows("gpu-0").Lacks(`action="` + page)
		l.admin.Get(page).Shows(`action="` + page + path + `"`)
		viewer.Post(page+path, fields...).HasStatus(http.StatusForbidden)
		stranger.Post(page+path, fields...).HasStatus(http.StatusNotFound)
		l.admin.Do(webtest.Request{Method: http.MethodPost, Path: page + path, Header: crossSite}).HasStatus(http.StatusForbidden)
		before := l.audited(event)
		done := l.admin.Post(page+path, fields...).RedirectsTo(page).Follow()
		if after := l.audited(event); before != 0 || after != 1 {
			t.Fatalf("%s: %d rows of %s before the admin posted, and %d after", path, before, event, after)
		}
		return done
	}
	submit("claim.revoked", "/claims/"+held+"/revoke", "reason", "Wrong branch").Shows("Wrong branch")
	l.read(held).Has("claim.state", "revoked")
	submit("resource.overridden", "/claims/"+held+"/override")
	l.resource().Has("resource.availability", "available")
	submit("resource.withdrawn", "/withdraw").Shows("by an administrator")
	submit("resource.restored", "/restore").Lacks("Withdrawn")
	submit("resource.crosscheck_cleared", "/crosscheck/clear").Lacks("serial-77")
	submit("resource.role_granted", "/roles", "name", "keeper", "role", "incumbent").Shows("keeper")
	submit("resource.role_removed", "/roles/"+keeper+"/incumbent/remove").Lacks("keeper")
	submit("resource.window_added", "/windows", "label", "Benchmarks", "starts_at", "2099-01-02T10:00", "ends_at", "2099-01-02T11:30").
		Shows("Benchmarks", "2 Jan 2099, 10:00", "2 Jan 2099, 11:30")
	submit("resource.window_removed", "/windows/"+l.resource().String("resource.protected_windows.0.window_id")+"/remove").Lacks("Benchmarks")
}

func TestMarkupStaysText(t *testing.T) {
	l := open(t)
	const markup = `"><b>bold</b>`
	object := webtest.Args{markup: markup}
	id := l.register(webtest.Args{
		"display_name": markup, "kind": markup, "identity_crosscheck": markup, "receipt_provider": markup,
		"capabilities": object, "enforcement": object, "provider": object, "aliases": []string{markup},
	})
	l.admin.Post("/resources/"+id+"/roles", "name", "host", "role", "maintainer").Follow()
	l.register(webtest.Args{"display_name": markup + "2", "kind": markup, "parent_resource_id": id})
	l.adapter.REST().Call("update_resource", webtest.Args{"resource_id": id, "telemetry": object}).OK()
	l.quarantine(l.claim("first", id, webtest.Args{"holder_instance": markup, "job": object}), markup)
	l.admin.Post("/resources/"+id+"/windows", "label", markup, "starts_at", "2099-01-02T10:00", "ends_at", "2099-01-02T11:00").Follow()
	l.adapter.REST().Call("claim", webtest.Args{"resource_id": id, "drain": webtest.Args{"deadline_seconds": 600, "reason": markup}}).OK()
	for _, path := range []string{"/", "/resources", "/resources/" + id} {
		if page := l.admin.Get(path).Shows(markup); regexp.MustCompile(`<b>`).MatchString(page.HTML) {
			t.Errorf("%s holds markup that an agent wrote", path)
		}
	}
}
