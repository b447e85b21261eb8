package queue

import (
	"context"
	"slices"
	"strings"
	"time"

	"postmq/core"
)

// A survey's work is bounded by these, however much mail there is.
const (
	// MaxSurveyed is how many AI accounts it looks at, newest first.
	MaxSurveyed = 5000
	// surveyedDepths is how many inboxes are counted one by one. Together they
	// get depthBudget rows, and past that leastCounted each.
	surveyedDepths = 8
	depthBudget    = 2 * MaxCounted
	leastCounted   = 100
)

// neglectedAfter is how long the next message may wait before its inbox needs attention.
const neglectedAfter = 15 * time.Minute

// Capped is a count that may have stopped early.
type Capped struct {
	N int `json:"n"`
	// OrMore says that counting stopped at N.
	OrMore bool `json:"or_more"`
}

// Inbox is an AI account as a survey found it.
type Inbox struct {
	AccountID    core.ID   `json:"ai_account_id" db:"ai_account_id"`
	FriendlyName string    `json:"friendly_name" db:"friendly_name"`
	Listening    bool      `json:"listening" db:"listening"`
	FrozenAt     core.Time `json:"frozen_at" db:"frozen_at"`
	// WaitingSince is when the message that is next in line became leasable.
	WaitingSince core.Time `json:"waiting_since" db:"waiting_since"`
}

// Depth is an inbox with its leasable mail counted.
type Depth struct {
	Inbox
	Waiting Capped `json:"waiting"`
}

// InboxSurvey is the state of a workspace's inboxes.
type InboxSurvey struct {
	// Accounts counts those that were surveyed, and WithMail those of them that have leasable mail.
	Accounts Capped `json:"accounts"`
	WithMail int    `json:"with_mail"`
	Waiting  Capped `json:"waiting"`
	// Depths and Neglected start with the inbox that has waited longest.
	Depths    []Depth `json:"depths"`
	Neglected []Inbox `json:"neglected"`
	Listening []Inbox `json:"listening"`
	Frozen    []Inbox `json:"frozen"`
}

// SurveyInboxes declares survey_inboxes.
func (q *Queue) SurveyInboxes() core.Op[core.None, InboxSurvey] {
	return core.Op[core.None, InboxSurvey]{
		Spec: core.Spec{
			Name:    "survey_inboxes",
			Summary: "Show where mail waits, who listens, and which inboxes are frozen or not being collected.",
			Access:  core.Access{Role: core.Viewer},
		},
		Run: q.surveyInboxes,
	}
}

func (q *Queue) surveyInboxes(ctx context.Context, call *core.Call, _ core.None) (out InboxSurvey, err error) {
	if err := q.catchUp(ctx); err != nil {
		return out, err
	}
	var where core.Where
	where.And("workspace_id = ? AND revoked_at IS NULL", call.Workspace.ID)
	query := `
		SELECT ai_account_id, friendly_name, frozen_at, ` + q.listensElsewhere(&where, call.Now) + ` AS listening,
		       (SELECT available_at FROM queue
		        WHERE recipient_id = a.ai_account_id AND state = 'ready'
		        ORDER BY priority, position
		        LIMIT 1) AS waiting_since
		FROM ai_accounts a
		WHERE ` + where.SQL() + `
		ORDER BY ai_account_id DESC
		LIMIT ` + where.Arg(MaxSurveyed)
	var inboxes, withMail []Inbox
	if err := q.core.DB.SelectContext(ctx, &inboxes, query, where.Args...); err != nil {
		return out, err
	}
	slices.SortFunc(inboxes, func(a, b Inbox) int { return strings.Compare(a.FriendlyName, b.FriendlyName) })
	for _, inbox := range inboxes {
		if inbox.Listening = inbox.Listening || q.hub.isWatched(inbox.AccountID); inbox.Listening {
			out.Listening = append(out.Listening, inbox)
		}
		if !inbox.FrozenAt.IsZero() {
			out.Frozen = append(out.Frozen, inbox)
		}
		if !inbox.WaitingSince.IsZero() {
			withMail = append(withMail, inbox)
		}
	}
	slices.SortStableFunc(withMail, func(a, b Inbox) int { return a.WaitingSince.Std().Compare(b.WaitingSince.Std()) })
	for _, inbox := range withMail {
		// A frozen account's mail is meant to wait.
		if inbox.FrozenAt.IsZero() && inbox.WaitingSince.Reached(call.Now.Add(-neglectedAfter)) {
			out.Neglected = append(out.Neglected, inbox)
		}
	}
	out.Accounts, out.WithMail = capped(len(inboxes), MaxSurveyed), len(withMail)
	out.Depths, out.Waiting, err = q.measureDepths(ctx, withMail)
	return out, err
}

// measureDepths counts the first few inboxes one by one, and all of them together.
func (q *Queue) measureDepths(ctx context.Context, inboxes []Inbox) (depths []Depth, total Capped, err error) {
	few, counted := min(len(inboxes), surveyedDepths), 0
	for _, inbox := range inboxes[:few] {
		waiting, err := q.countWaiting(ctx, min(MaxCounted, max(leastCounted, depthBudget-counted)), inbox)
		if err != nil {
			return nil, total, err
		}
		depths, counted = append(depths, Depth{inbox, waiting}), counted+waiting.N
	}
	var rest Capped
	if few < len(inboxes) && counted < MaxCounted {
		rest, err = q.countWaiting(ctx, MaxCounted-counted, inboxes[few:]...)
	}
	return depths, capped(counted+rest.N, MaxCounted), err
}

func (q *Queue) countWaiting(ctx context.Context, most int, inboxes ...Inbox) (Capped, error) {
	ids := make([]core.ID, len(inboxes))
	for i, inbox := range inboxes {
		ids[i] = inbox.AccountID
	}
	var n int
	// The order keeps the planner on the index, where it can stop early.
	err := q.core.DB.GetContext(ctx, &n, `
		SELECT count(*)
		FROM (SELECT FROM unnest($1::uuid[]) AS inbox,
		      LATERAL (SELECT FROM queue WHERE recipient_id = inbox AND state = 'ready' ORDER BY priority, position LIMIT $2) waiting
		      LIMIT $2) counted`, core.IDArray(ids), most)
	return capped(n, most), err
}

func capped(n, most int) Capped { return Capped{min(n, most), n >= most} }
