package core

import (
	"errors"
	"slices"
	"strings"
	"time"
)

// Access says who may call an operation. The zero Access admits nobody, and is
// refused at start-up.
type Access struct {
	// AnyCredential admits every credential in the workspace.
	AnyCredential bool
	// Tier, if Administrative, refuses operational credentials.
	Tier Tier
	// Scopes admits a credential that holds at least one of them.
	Scopes Scopes
	// OrAdministrative lets an administrative credential do without Scopes.
	OrAdministrative bool
	// WholeWorkspace refuses a credential that is bound to a project.
	WholeWorkspace bool

	// Role admits a signed-in person of this rank or above.
	Role Role
	// OwnSignIn admits any signed-in person, even with no workspace or a frozen
	// one: the operation concerns only themselves.
	OwnSignIn bool
	// StepUp requires a person to have proved who they are within StepUpLifetime.
	StepUp bool

	// Operator admits the admin commands.
	Operator bool

	// Anyone admits a caller with no credential, and asks nobody for one.
	Anyone bool
}

// StepUpLifetime is how long a step-up lasts.
const StepUpLifetime = 5 * time.Minute

// Scoped admits a credential that holds any of the scopes.
func Scoped(scopes ...Scope) Access { return Access{Scopes: scopes} }

// Administer admits an administrative credential, which must hold one of the
// scopes if any are named, and a person of the given rank.
func Administer(role Role, scopes ...Scope) Access {
	return Access{Tier: Administrative, Scopes: scopes, Role: role}
}

// OrPerson also admits a person of the given rank.
func (a Access) OrPerson(role Role) Access {
	a.Role = role
	return a
}

// AdmitsCredentials reports whether any credential could pass.
func (a Access) AdmitsCredentials() bool {
	return a.AnyCredential || a.Tier != "" || len(a.Scopes) > 0
}

// AdmitsPeople reports whether any signed-in person could pass.
func (a Access) AdmitsPeople() bool { return a.Role != "" || a.OwnSignIn }

// Admits reports whether the caller would pass, a step-up aside.
func (a Access) Admits(p *Principal) bool {
	a.StepUp = false
	return a.check(p, time.Time{}) == nil
}

// Check returns the refusal that the call would get, for a page that leads up to an operation.
func (a Access) Check(call *Call) error { return a.check(call.Principal, call.Now) }

func (a Access) declared() error {
	if !a.AdmitsCredentials() && !a.AdmitsPeople() && !a.Operator && !a.Anyone {
		return errors.New("does not say who may call it")
	}
	return nil
}

var (
	errStepUp = StepUpRequired.Errorf("Confirm who you are in the dashboard, then retry within five minutes.")

	errEnrollFirst = &Error{
		Code:    StepUpRequired,
		Message: "Turn on multi-factor authentication under Security, then retry.",
		Details: &Details{Reason: ReasonEnrollMFA},
	}
)

// ReasonEnrollMFA marks a step-up refusal that only enrolling MFA can mend.
const ReasonEnrollMFA = "mfa_enrollment_required"

func (a Access) check(p *Principal, now time.Time) error {
	switch {
	case a.Anyone:
	case p.anonymous:
		return ErrNoCredential
	case p.Credential != nil:
		return a.checkCredential(p)
	case p.Person != nil:
		return a.checkPerson(p, now)
	case !a.Operator:
		return Forbidden.Errorf("This is not an operator's task.")
	}
	return nil
}

func (a Access) checkCredential(p *Principal) error {
	if err := p.frozen(); err != nil {
		return err
	}
	administrative := p.Credential.Tier == Administrative
	scopeWaived := len(a.Scopes) == 0 || a.OrAdministrative && administrative
	switch {
	case !a.AdmitsCredentials():
		return Forbidden.Errorf("Only a person who is signed in to the dashboard can do this.")
	case a.Tier == Administrative && !administrative:
		return TierInsufficient.Errorf("This call needs an administrative credential.")
	case !scopeWaived && !slices.ContainsFunc(a.Scopes, p.Has):
		return ScopeRefusal(a.Scopes...)
	case a.WholeWorkspace && !p.Project().IsZero():
		return Forbidden.Errorf("This call concerns the whole workspace. Use a credential that is not bound to a project.")
	}
	return nil
}

// ScopeRefusal refuses a credential that holds none of the scopes.
func ScopeRefusal(scopes ...Scope) *Error {
	return ScopeInsufficient.Errorf("This call needs the scope %s. Ask for a credential that has it.",
		strings.Join(Scopes(scopes).strings(), " or "))
}

func (a Access) checkPerson(p *Principal, now time.Time) error {
	if !a.OwnSignIn {
		if err := p.frozen(); err != nil {
			return err
		}
		if a.Role == "" {
			return Forbidden.Errorf("Only an agent can do this. Call it with a credential.")
		}
		if p.Workspace.ID.IsZero() || !p.Person.Role.AtLeast(a.Role) {
			return Forbidden.Errorf("This needs the %s role. Ask an owner of the workspace.", a.Role)
		}
	}
	if a.StepUp {
		return p.RequireStepUp(now)
	}
	return nil
}

// RequireStepUp refuses a person who has not stepped up within StepUpLifetime.
func (p *Principal) RequireStepUp(now time.Time) error {
	if p.Person != nil && now.Sub(p.Person.SteppedUpAt) >= StepUpLifetime {
		return errStepUp
	}
	return nil
}

// requireMFAFor refuses a person without MFA who would mint or widen a
// credential of the administrative tier.
func (p *Principal) requireMFAFor(tier Tier) error {
	if p.Person != nil && tier == Administrative && !p.Person.MFAEnrolled {
		return errEnrollFirst
	}
	return nil
}
