package signin

import (
	"errors"

	"postmq/core/human"
	"postmq/core/human/entra"
	"postmq/handlers/dashboard/page"
	"postmq/handlers/dashboard/team"
)

func (p pages) leaveToJoin(r *page.Request) error {
	token := r.PostForm.Get("token")
	if _, err := r.Site.Human.OpenLink(r.Context(), r.Arrival, human.Invitation, token); err != nil {
		return err
	}
	if err := team.HeldInvitation(r).Set(r.W, r.Request, token); err != nil {
		return err
	}
	return p.leaveFor(toJoin)(r)
}

// join registers a newcomer. Someone whose Microsoft account is already linked
// signs in as ever, second factor and all, and accepts afterwards.
func (p pages) join(r *page.Request, vouched entra.Identity) error {
	admission, err := r.Site.Human.SignInWithEntra(r.Context(), browserOf(r), vouched)
	if err == nil {
		return p.admit(r, admission, "/invite", "")
	}
	if errors.Is(err, human.ErrNotLinked) {
		admission, err = r.Site.Human.JoinWithEntra(r.Context(), browserOf(r), team.HeldInvitation(r).Get(r.Request), vouched)
	}
	if err != nil {
		return err
	}
	return p.admit(r, admission, "/", "You have joined the workspace.")
}
