package human

import (
	"context"

	"github.com/jmoiron/sqlx"

	"postmq/core"
	"postmq/core/human/entra"
)

// identity is a person's row: all that they can prove themselves with.
type identity struct {
	ID          core.ID      `db:"user_id"`
	Email       string       `db:"email"`
	Password    PasswordHash `db:"password_hash"`
	MFAEnrolled bool         `db:"mfa_enrolled"`
	TOTPSecret  []byte       `db:"totp_secret"`
	TOTPStep    int64        `db:"totp_step"`
	EntraTenant entra.GUID   `db:"entra_tenant"`
	EntraObject entra.GUID   `db:"entra_object"`
}

func (who identity) actor() core.Actor {
	return core.Actor{Kind: core.ActorPerson, ID: who.ID, Name: who.Email}
}

func findIdentity(ctx context.Context, q sqlx.QueryerContext, condition string, args ...any) (who identity, err error) {
	err = sqlx.GetContext(ctx, q, &who, `
		SELECT user_id, email, coalesce(password_hash, '') AS password_hash,
		       mfa_enrolled_at IS NOT NULL AS mfa_enrolled, totp_secret, totp_step,
		       coalesce(entra_tenant, '') AS entra_tenant, coalesce(entra_object, '') AS entra_object
		FROM users
		WHERE `+condition, args...)
	return who, err
}

// lockIdentity orders the transaction with every other change to how the person signs in.
func lockIdentity(ctx context.Context, tx *core.Tx, userID core.ID) (identity, error) {
	return findIdentity(ctx, tx, `user_id = $1 FOR NO KEY UPDATE`, userID)
}

// transactAsPerson is for someone who is not signed in yet. It locks their row.
func (h *Human) transactAsPerson(ctx context.Context, request core.Request, userID core.ID, fn func(*core.Tx, identity) error) error {
	return h.core.TransactAs(ctx, request, core.ID{}, core.Actor{}, func(tx *core.Tx) error {
		who, err := lockIdentity(ctx, tx, userID)
		if err != nil {
			return err
		}
		tx.Actor = who.actor()
		return fn(tx, who)
	})
}

// changeOwnSignIn locks the caller's row, and checks again that their sign-in
// stands, so that one that is being ended cannot change anything on its way out.
func changeOwnSignIn(ctx context.Context, call *core.Call, fn func(*core.Tx, identity) error) error {
	return call.Transact(ctx, func(tx *core.Tx) error {
		who, err := lockIdentity(ctx, tx, call.Person.ID)
		if err != nil {
			return err
		}
		var stands bool
		if err := tx.GetContext(ctx, &stands, `SELECT EXISTS (SELECT FROM sign_ins WHERE session_id = $1)`, call.Person.SessionID); err != nil {
			return err
		}
		if !stands {
			return ErrSignedOut
		}
		return fn(tx, who)
	})
}

// auditFailure records a wrong guess at a person's password or code, even if the guesser has hung up.
func (h *Human) auditFailure(ctx context.Context, request core.Request, userID core.ID, eventType, factor string) error {
	ctx = context.WithoutCancel(ctx)
	return h.transactAsPerson(ctx, request, userID, func(tx *core.Tx, _ identity) error {
		return auditPerson(ctx, tx, userID, eventType, core.Facts{"factor": factor})
	})
}
