package human

import (
	"context"

	"postmq/core"
)

// Security is how a person can sign in, and where they have.
type Security struct {
	HasPassword       bool      `json:"has_password" db:"has_password"`
	MFAEnrolledAt     core.Time `json:"mfa_enrolled_at" db:"mfa_enrolled_at"`
	RecoveryCodesLeft int       `json:"recovery_codes_left" db:"recovery_codes_left"`
	// EntraOffered says that this server signs people in through Microsoft Entra ID.
	EntraOffered bool      `json:"entra_offered"`
	EntraLinked  bool      `json:"entra_linked" db:"entra_linked"`
	EntraName    string    `json:"entra_name" db:"entra_name"`
	Sessions     []Session `json:"sign_ins"`
}

// Session is one sign-in that has not ended.
type Session struct {
	ID         core.ID   `json:"session_id" db:"session_id"`
	Current    bool      `json:"current" db:"current"`
	Method     Method    `json:"method" db:"method"`
	WithMFA    bool      `json:"with_mfa" db:"with_mfa"`
	Address    string    `json:"address" db:"address"`
	Device     string    `json:"device" db:"device"`
	CreatedAt  core.Time `json:"created_at" db:"created_at"`
	LastSeenAt core.Time `json:"last_seen_at" db:"last_seen_at"`
}

// listedSessions bounds the page. sign_out_elsewhere ends those beyond it too.
const listedSessions = 100

// GetSecurity declares get_security.
func (h *Human) GetSecurity() core.Op[core.None, Security] {
	return core.Op[core.None, Security]{
		Spec: core.Spec{Name: "get_security", Summary: "See how you can sign in, and where you are signed in.", Access: ownSignIn},
		Run:  h.getSecurity,
	}
}

func (h *Human) getSecurity(ctx context.Context, call *core.Call, _ core.None) (out Security, err error) {
	out.EntraOffered = h.Entra != nil
	err = h.core.DB.GetContext(ctx, &out, `
		SELECT password_hash IS NOT NULL AS has_password, mfa_enrolled_at,
		       (SELECT count(*) FROM recovery_codes WHERE user_id = $1) AS recovery_codes_left,
		       entra_object IS NOT NULL AS entra_linked, entra_name
		FROM users
		WHERE user_id = $1`, call.Person.ID)
	if err != nil {
		return out, err
	}
	err = h.core.DB.SelectContext(ctx, &out.Sessions, `
		SELECT session_id, session_id = $2 AS current, method, with_mfa, address, device, created_at, last_seen_at
		FROM sign_ins
		WHERE user_id = $1 AND NOT awaits_code AND created_at > $3 AND last_seen_at > $4
		ORDER BY current DESC, last_seen_at DESC, session_id DESC
		LIMIT $5`, call.Person.ID, call.Person.SessionID, call.Now.Add(-SessionLifetime), call.Now.Add(-sessionIdle), listedSessions)
	return out, err
}
