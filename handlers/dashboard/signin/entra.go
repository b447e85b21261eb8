package signin

import (
	"errors"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"postmq/core"
	"postmq/core/human"
	"postmq/core/human/entra"
	"postmq/handlers/dashboard/page"
	"postmq/views/ui"
)

const (
	callbackPath   = "/login/entra/callback"
	errandLifetime = 10 * time.Minute
	// longestNext keeps an errand within the 4 KB of a cookie.
	longestNext = 1600
)

type purpose int

const (
	toSignIn purpose = iota
	toStepUp
	toLink
	toJoin
)

// errand is a visit to Microsoft. It travels in an encrypted cookie, which ties
// the answer to the browser that asked.
type errand struct {
	entra.Flow
	Purpose purpose
	Next    string
	// SessionID is the sign-in that asked, so that no other can be stepped up or linked.
	SessionID core.ID `json:",omitzero"`
}

func (p pages) leaveFor(purpose purpose) page.Handler {
	return func(r *page.Request) error {
		e := errand{Flow: entra.NewFlow(r.Site.Origin()+callbackPath, purpose == toStepUp), Purpose: purpose, Next: "/"}
		if len(r.Next()) <= longestNext {
			e.Next = r.Next()
		}
		if r.Call != nil {
			e.SessionID = r.Call.Person.SessionID
		}
		address, err := r.Site.Human.Entra.Begin(r.Context(), e.Flow)
		if err != nil {
			return explain(r, e, microsoftFailed(r, err))
		}
		encoded, err := json.Marshal(e)
		if err != nil {
			return err
		}
		if err := p.errand.Set(r.W, r.Request, string(encoded)); err != nil {
			return err
		}
		http.Redirect(r.W, r.Request, address, http.StatusSeeOther)
		return nil
	}
}

func (p pages) callback(r *page.Request) error {
	var e errand
	if json.Unmarshal([]byte(p.errand.Get(r.Request)), &e) != nil {
		return explain(r, errand{}, entra.ErrWrongState)
	}
	vouched, err := r.Site.Human.Entra.Finish(r.Context(), e.Flow, r.URL.Query())
	if errors.Is(err, entra.ErrWrongState) {
		return explain(r, e, err) // The errand stays, so that a stray link cannot spoil it.
	}
	if err := p.errand.Set(r.W, r.Request, ""); err != nil {
		return err
	}
	if err != nil {
		return explain(r, e, microsoftFailed(r, err))
	}
	return explain(r, e, p.complete(r, e, vouched))
}

func (p pages) complete(r *page.Request, e errand, vouched entra.Identity) error {
	switch {
	case e.Purpose == toSignIn:
		admission, err := r.Site.Human.SignInWithEntra(r.Context(), browserOf(r), vouched)
		if err != nil {
			return err
		}
		return p.admit(r, admission, e.Next, "")
	case e.Purpose == toJoin:
		return p.join(r, vouched)
	case r.Call == nil || r.Call.Person.SessionID != e.SessionID:
		return entra.ErrWrongState
	case e.Purpose == toLink:
		return perform(r, r.Site.Human.LinkEntra(), human.EntraInput{Vouched: vouched}, "Your Microsoft account is linked.")
	}
	if _, err := page.Call(r, r.Site.Human.StepUpWithEntra(), human.EntraInput{Vouched: vouched}); err != nil {
		return err
	}
	return r.Redirect(e.Next, "")
}

// microsoftFailed logs a cause that only the operator can mend, and returns what the person is told.
func microsoftFailed(r *page.Request, err error) error {
	if _, told := errors.AsType[*core.Error](err); told {
		return err
	}
	r.Site.Core.Log.WarnContext(r.Context(), "Microsoft sign-in failed", "request_id", r.Arrival.RequestID.String(), "error", err)
	if errors.Is(err, entra.ErrUnreachable) {
		return core.Unavailable.Errorf("Microsoft cannot be reached right now. Try again shortly.")
	}
	return core.Forbidden.Errorf("The Microsoft sign-in could not be completed. If it fails again, give the request id below to whoever runs this server.")
}

// explain shows a refusal with a way to start over. The site's own handling
// would lead back to the callback, whose code is spent.
func explain(r *page.Request, e errand, err error) error {
	refusal, ok := errors.AsType[*core.Error](err)
	if !ok {
		return err
	}
	again := map[purpose]string{
		toSignIn: page.WithNext("/login", e.Next),
		toStepUp: page.WithNext("/step-up", e.Next),
		toJoin:   "/invite",
		toLink:   "/security/entra/link",
	}[e.Purpose]
	r.Status = refusal.Code.Status
	return r.RenderBare("That did not work", ui.Refusal(refusal.Message, r.Arrival.RequestID.String(), ui.Link{Label: "Start again", Href: again}))
}

func unlinkEntra(r *page.Request) error {
	return perform(r, r.Site.Human.UnlinkEntra(), core.None{}, "Your Microsoft account is unlinked.")
}
