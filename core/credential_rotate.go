package core

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"time"

	"github.com/sosodev/duration"
)

// RotateInput is the input of rotate_credential.
type RotateInput struct {
	CredentialRef
	OverlapWindow string `json:"overlap_window" max:"64" doc:"How long the old credential keeps working: an ISO 8601 duration from PT1S to P1D. Default PT5M."`
	Name          string `json:"name" max:"200" doc:"The successor's name. Default: the old one."`
	Disclosure
}

// RotateCredential declares rotate_credential.
func (c *Core) RotateCredential() Op[RotateInput, Issued] {
	return Op[RotateInput, Issued]{
		Spec: Spec{
			Name:    "rotate_credential",
			Summary: "Replace a credential with one of the same scopes, project and length of life. Deploy the new plaintext within the overlap window.",
			Route:   "POST /v1/credentials/{credential_id}/rotate",
			Access:  Administer(Admin, ScopeManageCredentials),
			Creates: true,
			Codes:   []Code{ScopeNotIssuable, StepUpRequired, ResourceConflict},
		},
		Guard: func(ctx context.Context, call *Call, in RotateInput) error {
			return call.requireMFAForCredential(ctx, in.CredentialID)
		},
		Run: c.rotateCredential,
	}
}

func (c *Core) rotateCredential(ctx context.Context, call *Call, in RotateInput) (out Issued, err error) {
	overlap, err := ParseOverlap(in.OverlapWindow)
	if err != nil {
		return out, err
	}
	err = call.Change(ctx, func(tx *Tx) error {
		old, err := call.loadIssuedCredential(ctx, tx, in.CredentialID)
		if err != nil {
			return err
		}
		if old.Status != StatusActive {
			return ResourceConflict.Errorf("That credential is %s, so it cannot be rotated. Read it to see where it stands.", old.Status)
		}
		if _, err := old.Scopes.Issuable(old.Tier); err != nil {
			return ScopeNotIssuable.Errorf("That credential carries a scope that is no longer issued. Issue a new credential without it.")
		}

		successor := old
		successor.PredecessorID = old.ID
		successor.Name = cmp.Or(in.Name, old.Name)
		successor.ExpiresAt = At(tx.Now.Add(old.ExpiresAt.Std().Sub(old.CreatedAt.Std())))
		out.Plaintext = newPlaintext()
		if err := tx.mint(ctx, &successor, out.Plaintext, tx.Actor); err != nil {
			return err
		}
		overlapEnds := At(tx.Now.Add(overlap))
		_, err = tx.ExecContext(ctx, `
			UPDATE credentials SET successor_id = $2, overlap_ends_at = $3 WHERE credential_id = $1`,
			old.ID, successor.ID, overlapEnds)
		if err != nil {
			return err
		}
		if out.Credential, err = call.loadCredential(ctx, tx, successor.ID); err != nil {
			return err
		}
		facts := successor.facts()
		facts["successor_id"], facts["overlap_ends_at"] = successor.ID.String(), overlapEnds.String()
		return tx.Audit(ctx, "credential.rotated", old.subject(), facts)
	})
	out.MCPConfig = c.mcpConfig(in.Disclosure, out.Plaintext)
	return out, err
}

// isoDuration is the grammar of ISO 8601. The parser is laxer: it would let a
// repeated or misplaced unit silently replace another.
var isoDuration = regexp.MustCompile(strings.ReplaceAll(`^P(#Y)?(#M)?(#W)?(#D)?(T(#H)?(#M)?(#S)?)?$`, "#", `\d{1,9}(\.\d+)?`))

// ParseOverlap reads the overlap window of a rotation; "" is the default.
func ParseOverlap(text string) (time.Duration, error) {
	text = strings.ReplaceAll(strings.ToUpper(cmp.Or(text, "PT5M")), ",", ".")
	parsed, err := duration.Parse(text)
	if err != nil || !isoDuration.MatchString(text) {
		return 0, Malformed("overlap_window", "must be an ISO 8601 duration, such as PT30M")
	}
	// Summed as seconds, because a time.Duration would overflow into the range.
	days := parsed.Years*365 + parsed.Months*30 + parsed.Weeks*7 + parsed.Days
	seconds := ((days*24+parsed.Hours)*60+parsed.Minutes)*60 + parsed.Seconds
	if seconds < 1 || seconds > 24*60*60 {
		return 0, Malformed("overlap_window", "must be from PT1S to P1D; to end a credential at once, revoke it")
	}
	return time.Duration(seconds * float64(time.Second)), nil
}
