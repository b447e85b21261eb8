// Package signin holds the pages for signing in and out, step-up and a person's own security.
package signin

import (
	"postmq/core/human"
	"postmq/handlers/dashboard/page"
	"postmq/handlers/wire"
	view "postmq/views/signin"
)

type pages struct {
	// awaitingCode carries a first factor that still needs its second.
	awaitingCode wire.Cookie
	// errand carries what a visit to Microsoft is for.
	errand wire.Cookie
}

// Add adds the area's pages to the site.
func Add(site *page.Site) {
	p := pages{awaitingCode: site.Cookie("awaiting_code", human.CodeWait), errand: site.Cookie("entra", errandLifetime)}
	site.Public("GET /login", loginPage)
	site.Public("POST /login", p.login)
	site.Public("GET /login/code", p.codePage)
	site.Public("POST /login/code", p.code)
	site.Public("POST /logout", logout)

	site.Personal("GET /step-up", stepUpPage)
	site.Personal("POST /step-up", stepUp)

	site.Personal("GET /security", securityPage)
	site.Personal("POST /security/sign-ins/{session_id}/end", endOneSignIn)
	site.Personal("POST /security/sign-ins/end", endOtherSignIns)
	site.Personal("GET /security/password", steppedUp(passwordPage))
	site.Personal("POST /security/password", changePassword)
	site.Personal("GET /security/email", steppedUp(emailPage))
	site.Personal("POST /security/email", changeEmail)
	site.Personal("GET /security/mfa", enrolPage)
	site.Personal("POST /security/mfa", enrol)
	site.Personal("GET /security/mfa/off", steppedUp(confirmPage(view.TurnMFAOff)))
	site.Personal("POST /security/mfa/off", turnMFAOff)
	site.Personal("GET /security/recovery-codes", steppedUp(confirmPage(view.ReplaceRecoveryCodes)))
	site.Personal("POST /security/recovery-codes", replaceRecoveryCodes)

	if site.Human.Entra != nil {
		site.Public("POST /login/entra", p.leaveFor(toSignIn))
		site.Public("POST /invite/entra", p.leaveToJoin)
		site.Personal("POST /step-up/entra", p.leaveFor(toStepUp))
		site.Personal("GET /security/entra/link", steppedUp(confirmPage(view.LinkEntra)))
		site.Personal("POST /security/entra/link", steppedUp(p.leaveFor(toLink)))
		site.Personal("GET /security/entra/unlink", steppedUp(confirmPage(view.UnlinkEntra)))
		site.Personal("POST /security/entra/unlink", unlinkEntra)
		site.Public("GET "+callbackPath, p.callback)
	}
}
