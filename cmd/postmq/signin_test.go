//go:build unix

package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"postmq/core/coretest"
	"postmq/core/human/entra/entratest"
	"postmq/web/webtest"
)

func TestEntraSettingsAndResetMFA(t *testing.T) {
	t.Parallel()
	env := inDataDir(coretest.DataDir(t))
	tenants := " " + string(entratest.Tenant) + ", " + string(entratest.SecondTenant)
	env.start(t, "", "serve", "--entra-tenant", "common").exits(2, "must be a GUID")
	env.start(t, "", "serve", "--entra-tenant", tenants).exits(2, "give all three or none")
	env.start(t, "", "serve", "--entra-authority", "http://example.com").exits(2, "must be an https URL")

	microsoft := entratest.Start(t, time.Now)
	microsoft.Away.Store(true)
	secret := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(secret, []byte(entratest.ClientSecret+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	env.createWorkspace(t)
	server := append(env, "POSTMQ_ENTRA_CLIENT_SECRET_FILE="+secret, "POSTMQ_ENTRA_TENANT="+tenants).
		serve(t, "--entra-client-id", entratest.ClientID, "--entra-authority", microsoft.URL+"/")
	v := server.Visitor()
	v.Post("/login/entra").HasStatus(503).Shows("Microsoft cannot be reached")
	microsoft.Away.Store(false)
	if to := v.Post("/login/entra").HasStatus(303).Header.Get("Location"); !strings.HasPrefix(to, microsoft.URL+"/organizations/") {
		t.Errorf("sent to %s", to)
	}

	v.Post("/login", "email", webtest.OwnerEmail, "password", webtest.OwnerPassword).RedirectsTo("/")
	env.start(t, "", "admin", "reset-mfa", "--email", webtest.OwnerEmail).exits(1, "is off")
	env.start(t, "", "admin", "reset-mfa", "--email", "nobody@example.com").exits(1, "Nobody signs in as")
	v.EnrolMFA(time.Now())
	v.Post("/login", "email", webtest.OwnerEmail, "password", webtest.OwnerPassword).RedirectsTo("/login/code")
	env.run(t, "admin", "reset-mfa", "--email", " Owner@Example.com")
	v.Post("/login", "email", webtest.OwnerEmail, "password", webtest.OwnerPassword).RedirectsTo("/")
	v.Do(webtest.Request{Method: "GET", Path: "/v1/audit-log?type=person.mfa_reset"}).Has("events.0.actor.kind", "operator")
	server.stop()
}
