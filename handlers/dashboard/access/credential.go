package access

import (
	"errors"
	"net/url"

	"postmq/core"
	"postmq/handlers/dashboard/page"
	view "postmq/views/access"
	"postmq/views/ui"
)

func credentialPage(r *page.Request) error {
	return showCredential(r, ui.Form{Values: url.Values{"overlap_window": {view.DefaultOverlap}}})
}

func showCredential(r *page.Request, form ui.Form) error {
	credential, rotation, err := loadWithRotation(r)
	if refusal, ok := errors.AsType[*core.Error](err); ok && refusal.Code == core.NotFound {
		return grantPage(r)
	}
	if err != nil {
		return err
	}
	if !credential.GrantID.IsZero() {
		return r.Redirect(view.CredentialPath(credential.GrantID), "")
	}
	return r.Render(view.Title(credential), view.Credential(credential, rotation, form, tools))
}

func loadCredential(r *page.Request) (core.Credential, error) {
	found, err := page.Submit(r, r.Site.Core.GetCredential(), "credential_id")
	return found.Credential, err
}

// loadWithRotation returns the path's credential, and the overlap that it is on either side of, if any.
func loadWithRotation(r *page.Request) (core.Credential, *view.Rotation, error) {
	c, err := loadCredential(r)
	if err != nil {
		return c, nil, err
	}
	rotation := &view.Rotation{Old: c, New: c}
	otherID, other := c.PredecessorID, &rotation.Old
	if c.Status == core.StatusRotating {
		otherID, other = c.SuccessorID, &rotation.New
	}
	if otherID.IsZero() {
		return c, nil, nil
	}
	found, err := page.Call(r, r.Site.Core.GetCredential(), core.CredentialRef{CredentialID: otherID})
	if *other = found.Credential; rotation.Old.Status != core.StatusRotating {
		rotation = nil
	}
	return c, rotation, err
}

func rotate(r *page.Request) error {
	issued, err := page.Submit(r, r.Site.Core.RotateCredential(), "credential_id", "overlap_window")
	if err != nil {
		return r.Retry(err, func(form ui.Form) error { return showCredential(r, form) })
	}
	// Failing to read the old key must not cost the only sight of the new one.
	_, rotation, _ := loadWithRotation(r)
	return disclose(r, issued, rotation)
}

func revoke(r *page.Request) error {
	revoked, err := page.Submit(r, r.Site.Core.RevokeCredential(), "credential_id", "include_issued")
	if err != nil {
		return err
	}
	notice := "Revoked " + ui.Count(len(revoked.RevokedIDs), "credential") + "."
	if len(revoked.RevokedIDs) == 0 {
		notice = "There was nothing left to revoke."
	}
	return r.Redirect(view.CredentialPath(revoked.Credential.ID), notice)
}
