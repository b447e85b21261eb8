package core

import (
	"cmp"
	"context"
	"slices"
	"time"
)

// Buckets lists a credential's buckets in the order in which people are shown them.
var Buckets = []Bucket{BucketSend, BucketGetPending, BucketValidate, BucketProtocol}

const maxSpenders = 50

// Spender is a credential, together with those that it replaced, as one instance's limiter knows it.
type Spender struct {
	CredentialID ID     `json:"credential_id" db:"credential_id"`
	Name         string `json:"name" db:"name"`
	Account      string `json:"friendly_name" db:"friendly_name"`
	LineageID    ID     `json:"-" db:"lineage_id"`
	// Spent counts the tokens of the last SpendingMinutes.
	Spent int64 `json:"spent"`
	// Buckets is in the order of the package's Buckets.
	Buckets []BucketState `json:"buckets"`
}

// LimitSurvey is a workspace's buckets as this instance sees them.
type LimitSurvey struct {
	Workspace BucketState `json:"workspace"`
	// Spenders starts with the one that spent most. Unlisted counts those that
	// did not fit, and Spent includes them.
	Spenders []Spender `json:"spenders"`
	Unlisted int       `json:"unlisted"`
	Spent    int64     `json:"spent"`
	// MonthCalls is the fair-use figure, which covers every instance.
	MonthCalls int64 `json:"month_calls"`
}

// SurveyLimits declares survey_limits.
func (c *Core) SurveyLimits() Op[None, LimitSurvey] {
	return Op[None, LimitSurvey]{
		Spec: Spec{
			Name:    "survey_limits",
			Summary: "Show the workspace's buckets, which credentials have drawn on them lately, and the month's calls.",
			Access:  Access{Role: Viewer},
		},
		Run: c.surveyLimits,
	}
}

func (c *Core) surveyLimits(ctx context.Context, call *Call, _ None) (LimitSurvey, error) {
	out := c.limiter.survey(call.Workspace, c.Now())
	err := c.DB.GetContext(ctx, &out.MonthCalls, `
		SELECT coalesce(sum(calls), 0) FROM monthly_calls WHERE workspace_id = $1 AND month = $2`, call.Workspace.ID, monthOf(call.Now))
	if err != nil || len(out.Spenders) == 0 {
		return out, err
	}
	lineages := make([]ID, len(out.Spenders))
	for i, spender := range out.Spenders {
		lineages[i] = spender.LineageID
	}
	var named []Spender
	err = c.DB.SelectContext(ctx, &named, `
		SELECT c.lineage_id, c.credential_id, c.name, a.friendly_name
		FROM credentials c
		JOIN ai_accounts a USING (ai_account_id)
		WHERE c.workspace_id = $1 AND c.lineage_id = ANY ($2) AND c.successor_id IS NULL`, call.Workspace.ID, IDArray(lineages))
	for _, newest := range named {
		spender := &out.Spenders[slices.Index(lineages, newest.LineageID)]
		spender.CredentialID, spender.Name, spender.Account = newest.CredentialID, newest.Name, newest.Account
	}
	return out, err
}

// survey works on a copy, so that calls wait only while it is made.
func (l *limiter) survey(workspace Workspace, now time.Time) (out LimitSurvey) {
	aggregate, lineages := l.snapshot(workspace.ID)
	aggregate.refill(workspace.Limits.PerWorkspace(), now)
	out.Workspace = aggregate.state()
	for id, own := range lineages {
		// Reading a bucket, as a refused call does, makes a lineage that has spent nothing.
		if own.idle(now) {
			continue
		}
		spender := Spender{LineageID: id, Spent: own.spent.recent(now)}
		for _, b := range Buckets {
			own.buckets[b].refill(workspace.Limits.PerCredential(b), now)
			spender.Buckets = append(spender.Buckets, own.buckets[b].state())
		}
		out.Spenders, out.Spent = append(out.Spenders, spender), out.Spent+spender.Spent
	}
	slices.SortFunc(out.Spenders, func(a, b Spender) int {
		return cmp.Or(cmp.Compare(b.Spent, a.Spent), a.LineageID.Compare(b.LineageID))
	})
	out.Unlisted = max(0, len(out.Spenders)-maxSpenders)
	out.Spenders = out.Spenders[:len(out.Spenders)-out.Unlisted]
	return out
}

func (l *limiter) snapshot(workspaceID ID) (tokenBucket, map[ID]lineage) {
	l.mu.Lock()
	defer l.mu.Unlock()
	w := l.workspace(workspaceID)
	lineages := make(map[ID]lineage, len(w.lineages))
	for id, own := range w.lineages {
		lineages[id] = *own
	}
	return w.aggregate, lineages
}
