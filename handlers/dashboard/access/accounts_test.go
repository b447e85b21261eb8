package access_test

import (
	"net/http"
	"testing"

	"postmq/core"
)

func TestAnAccountsLife(t *testing.T) {
	t.Parallel()
	s := newScene(t)
	s.admin.Post("/accounts/new", "friendly_name", "alice", "description", "Typed").HasStatus(http.StatusConflict).Shows("already named", ">Typed<")
	s.admin.Post("/accounts/new", "friendly_name", " Bob ", "description", "Reviews").Follow().Shows("Created bob", "Reviews", "No credentials")

	path := account(s.alice.AccountID)
	s.admin.Get(path).Shows(connection(s.alice.CredentialID), "/messages?sender_id="+s.alice.AccountID.String(), "/audit?actor="+s.alice.AccountID.String())
	s.admin.Post(path, "friendly_name", "bob", "description", "Kept").HasStatus(http.StatusConflict).Shows("already named", ">Kept<")
	s.admin.Post(path, "friendly_name", "ada", "description", "Plans").Follow().Shows("ada", "Plans")

	s.admin.Post(path+"/freeze").Follow().Shows("ada is frozen", "Unfreeze")
	s.whoami(s.alice.Credential).Refused(core.Frozen)
	s.admin.Get("/accounts?status=frozen").Shows(path).Lacks("Reviews")
	s.admin.Get("/accounts?search=BO").Shows("Reviews").Lacks(path)
	s.admin.Get("/connections").Shows("Frozen")
	s.admin.Get("/connect/" + s.alice.CredentialID.String()).Shows("is frozen").Lacks("is connected")
	s.admin.Post(path + "/unfreeze").Follow().Shows("ada can work again")
	s.whoami(s.alice.Credential).OK()
	s.awaits(path, `Last called</dt>\s*<dd[^>]*>\s*<time`)

	s.admin.Post(path+"/revoke").Follow().Shows("ada is revoked").Lacks("Freeze", "Issue credential")
	s.whoami(s.alice.Credential).Refused(core.Unauthenticated)
	s.admin.Post(path, "friendly_name", "again").HasStatus(http.StatusConflict).Shows("which is final")
	for _, event := range []string{"created", "renamed", "frozen", "unfrozen", "revoked"} {
		s.audited("ai_account." + event)
	}
}
