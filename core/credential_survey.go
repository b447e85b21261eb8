package core

import (
	"context"
	"time"
)

// expiresSoon is how long before its expiry a credential needs attention.
const expiresSoon = 7 * 24 * time.Hour

// FlaggedCredential is a credential that is about to stop working.
type FlaggedCredential struct {
	ID      ID     `json:"credential_id" db:"credential_id"`
	Name    string `json:"name" db:"name"`
	Account string `json:"friendly_name" db:"friendly_name"`
	EndsAt  Time   `json:"ends_at" db:"ends_at"`
	// Total counts all that are flagged for the same reason, listed or not.
	Total int `json:"total" db:"total"`
}

// CredentialSurvey is what needs attention among a workspace's credentials.
// Each list holds the few that end soonest.
type CredentialSurvey struct {
	// Connected says that some credential has made a call.
	Connected bool                `json:"connected"`
	Expiring  []FlaggedCredential `json:"expiring"`
	// StillUsed holds those that have made a call since they were rotated.
	StillUsed []FlaggedCredential `json:"still_used"`
}

// SurveyCredentials declares survey_credentials.
func (c *Core) SurveyCredentials() Op[None, CredentialSurvey] {
	return Op[None, CredentialSurvey]{
		Spec: Spec{
			Name:    "survey_credentials",
			Summary: "Show the credentials that expire within a week, and the rotated ones that are still in use.",
			Access:  Access{Role: Viewer},
		},
		Run: c.surveyCredentials,
	}
}

func (c *Core) surveyCredentials(ctx context.Context, call *Call, _ None) (out CredentialSurvey, err error) {
	err = c.DB.GetContext(ctx, &out.Connected, `
		SELECT EXISTS (SELECT FROM credentials WHERE workspace_id = $1 AND last_used_at IS NOT NULL)`, call.Workspace.ID)
	if err != nil {
		return out, err
	}
	// An access token is always about to expire, and its client replaces it.
	if out.Expiring, err = call.flagCredentials(ctx, `c.successor_id IS NULL AND c.renewable_until IS NULL`); err != nil {
		return out, err
	}
	out.StillUsed, err = call.flagCredentials(ctx, `
		c.successor_id IS NOT NULL
		AND c.last_used_at > (SELECT created_at FROM credentials WHERE credential_id = c.successor_id)`)
	return out, err
}

func (call *Call) flagCredentials(ctx context.Context, reason string) (flagged []FlaggedCredential, err error) {
	err = call.core.DB.SelectContext(ctx, &flagged, `
		SELECT c.credential_id, c.name, a.friendly_name, c.ends_at, count(*) OVER () AS total
		FROM credentials c
		JOIN ai_accounts a USING (ai_account_id)
		WHERE c.workspace_id = $1 AND c.revoked_at IS NULL AND a.revoked_at IS NULL
		  AND c.ends_at > $2 AND c.ends_at <= $3 AND `+reason+`
		ORDER BY c.ends_at, c.credential_id
		LIMIT 3`, call.Workspace.ID, call.Now, call.Now.Add(expiresSoon))
	return flagged, err
}
