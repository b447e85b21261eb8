package consent

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"postmq/core"
	"postmq/core/oauth"
	"postmq/handlers/dashboard/page"
	view "postmq/views/consent"
	"postmq/views/ui"
)

func authorize(r *page.Request) (err error) {
	query := r.Form
	if r.Method == http.MethodPost {
		if query, err = url.ParseQuery(r.PostForm.Get("request")); err != nil {
			return core.Malformed("request", "is not a query")
		}
	}
	signIn := page.WithNext("/login", page.AuthorizePath+"?"+query.Encode())
	// Only someone who is signed in may make the server fetch a metadata document.
	if r.Call == nil && strings.Contains(query.Get("client_id"), "://") {
		return r.Redirect(signIn, "")
	}
	a, err := r.Site.OAuth.ReadAuthorization(r.Context(), query)
	refusal, refused := errors.AsType[*oauth.Error](err)
	switch {
	case refused:
		r.Status = http.StatusBadRequest
		return r.RenderBare("This client cannot connect", view.BadClient(refusal))
	case err != nil:
		return err
	case r.Call == nil:
		// Even a fault waits for this: anyone can register, and would have an open redirect (RFC 9700, 4.11.2).
		return r.Redirect(signIn, "")
	case a.Fault != nil:
		return leave(r, a.Refusal(a.Fault))
	case denied(r):
		return leave(r, a.Denial())
	}
	if err := enterWorkspace(r); err != nil {
		return err
	}

	r.LetFormsLeave()
	screen := view.Screen{
		Action: page.AuthorizePath, Field: "request", Value: query.Encode(),
		Client: a.Client, Asked: a.Scopes, RedirectURI: a.RedirectURI,
	}
	if !answered(r) {
		return show(r, screen, ui.Form{})
	}
	approved, err := approve(r, r.Site.OAuth.Approve(), screen)
	if err != nil {
		return r.Retry(err, func(form ui.Form) error { return show(r, screen, form) })
	}
	return leave(r, approved.Location)
}

// leave sends the browser back to the client. Any other status would have it post the form there again.
func leave(r *page.Request, address string) error {
	r.W.Header().Set("Location", address)
	r.W.WriteHeader(http.StatusSeeOther)
	return nil
}
