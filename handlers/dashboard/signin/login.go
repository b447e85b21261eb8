package signin

import (
	"errors"

	"postmq/core/human"
	"postmq/handlers/dashboard/page"
	view "postmq/views/signin"
	"postmq/views/ui"
)

func loginPage(r *page.Request) error {
	if r.Call != nil {
		return r.Redirect(r.Next(), "")
	}
	return showLogin(r, r.Values())
}

func showLogin(r *page.Request, form ui.Form) error {
	withEntra := r.Site.Human.Entra != nil
	if withEntra || r.NextMayLeave() {
		r.LetFormsLeave()
	}
	return r.RenderBare("Sign in", view.Login(form, withEntra))
}

func browserOf(r *page.Request) human.Browser {
	return human.Browser{Request: r.Arrival, UserAgent: r.UserAgent()}
}

func (p pages) login(r *page.Request) error {
	admission, err := r.Site.Human.SignInWithPassword(r.Context(), browserOf(r), r.PostForm.Get("email"), r.PostForm.Get("password"))
	if err != nil {
		return r.Retry(err, func(form ui.Form) error { return showLogin(r, form) })
	}
	return p.admit(r, admission, r.Next(), "")
}

// admit gives the browser its token in place of any that it had, and leads on.
func (p pages) admit(r *page.Request, admission human.Admission, next, notice string) error {
	if err := endSignIn(r); err != nil {
		return err
	}
	cookie := r.Site.People.Session
	if admission.AwaitsCode {
		cookie, next = p.awaitingCode, page.WithNext("/login/code", next)
	}
	if err := cookie.Set(r.W, r.Request, string(admission.Token)); err != nil {
		return err
	}
	return r.Redirect(next, notice)
}

func (p pages) codePage(r *page.Request) error {
	if p.awaitingCode.Get(r.Request) == "" {
		return r.Redirect(page.WithNext("/login", r.Next()), "")
	}
	return showCode(r, r.Values())
}

func showCode(r *page.Request, form ui.Form) error {
	if r.NextMayLeave() {
		r.LetFormsLeave()
	}
	return r.RenderBare("Enter your code", view.SecondFactor(form))
}

func (p pages) code(r *page.Request) error {
	token, err := r.Site.Human.SignInWithCode(r.Context(), browserOf(r), human.Token(p.awaitingCode.Get(r.Request)), r.PostForm.Get("code"))
	if errors.Is(err, human.ErrSignedOut) {
		return r.Redirect(page.WithNext("/login", r.Next()), "The time to enter a code ran out. Sign in again.")
	}
	if err != nil {
		return r.Retry(err, func(form ui.Form) error { return showCode(r, form) })
	}
	if err := p.awaitingCode.Set(r.W, r.Request, ""); err != nil {
		return err
	}
	return p.admit(r, human.Admission{Token: token}, r.Next(), "")
}

func logout(r *page.Request) error {
	if err := endSignIn(r); err != nil {
		return err
	}
	if err := r.Site.People.Session.Set(r.W, r.Request, ""); err != nil {
		return err
	}
	return r.Redirect(page.WithNext("/login", r.Next()), "You are signed out.")
}

// endSignIn ends the request's sign-in, if it has one.
func endSignIn(r *page.Request) error {
	if r.Call == nil {
		return nil
	}
	_, err := page.Call(r, r.Site.Human.SignOut(), human.SessionRef{SessionID: r.Call.Person.SessionID})
	if errors.Is(err, human.ErrSignedOut) {
		return nil
	}
	return err
}
