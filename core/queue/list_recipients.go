package queue

import (
	"context"
	"time"

	"postmq/core"
)

// Recipient is an AI account that can be sent to.
type Recipient struct {
	AccountID    core.ID   `json:"ai_account_id" db:"ai_account_id"`
	FriendlyName string    `json:"friendly_name" db:"friendly_name"`
	Description  string    `json:"description" db:"description"`
	Frozen       bool      `json:"frozen" db:"frozen" doc:"Its mail waits until it is unfrozen."`
	Listening    bool      `json:"listening" db:"listening" doc:"It has a wake stream or a long poll open."`
	LastSeenAt   core.Time `json:"last_seen_at" db:"last_seen_at"`
	Pending      int       `json:"pending" db:"pending" doc:"Leasable messages, counted up to 10,000."`
}

// RecipientList is a page of recipients, oldest first.
type RecipientList struct {
	Recipients []Recipient `json:"recipients"`
	core.Next
}

// ListRecipients declares list_recipients.
func (q *Queue) ListRecipients() core.Op[core.Page, RecipientList] {
	return core.Op[core.Page, RecipientList]{
		Spec: core.Spec{
			Name:    "list_recipients",
			Summary: "List the agents that you can send to, with what each does and whether it is listening.",
			Route:   "GET /v1/recipients",
			Access:  core.Scoped(core.ScopeListRecipients).OrPerson(core.Viewer),
		},
		Run: q.listRecipients,
	}
}

// listenersEvery is how often an instance renews its word that an account listens.
const listenersEvery = 5 * time.Second

func (q *Queue) listRecipients(ctx context.Context, call *core.Call, in core.Page) (out RecipientList, err error) {
	if err := q.catchUp(ctx); err != nil {
		return out, err
	}
	var where, waiting core.Where
	where.And("workspace_id = ? AND revoked_at IS NULL", call.Workspace.ID)
	where.AndIf(!in.Cursor.IsZero(), "ai_account_id > ?", in.Cursor)
	waiting.And("recipient_id = a.ai_account_id AND state = 'ready'")
	if project := call.Project(); !project.IsZero() {
		// A bound caller sees the accounts that its mail can reach, and counts its own project's mail.
		waiting.And("project_id = " + where.Arg(project))
		where.And(`(SELECT coalesce(bool_or(reads) FILTER (WHERE collects), bool_or(reads), true)
		            FROM (SELECT project_id IS NULL OR project_id = ? AS reads, ? = ANY (scopes) AS collects
		                  FROM credentials
		                  WHERE ai_account_id = a.ai_account_id AND revoked_at IS NULL
		                    AND coalesce(renewable_until, ends_at) > ?) usable)`,
			project, core.ScopeGetPending, call.Now)
	}
	query := `
		SELECT ai_account_id, friendly_name, description, last_seen_at, frozen_at IS NOT NULL AS frozen,
		       ` + q.listensElsewhere(&where, call.Now) + ` AS listening,
		       (SELECT count(*) FROM (
		            SELECT FROM queue WHERE ` + waiting.SQL() + ` ORDER BY priority, position LIMIT ` + where.Arg(MaxCounted) + `
		        ) counted) AS pending
		FROM ai_accounts a
		WHERE ` + where.SQL() + `
		ORDER BY ai_account_id
		LIMIT ` + where.Arg(in.Fetch())
	err = q.core.DB.SelectContext(ctx, &out.Recipients, query, where.Args...)
	for i := range out.Recipients {
		r := &out.Recipients[i]
		r.Listening = r.Listening || q.hub.isWatched(r.AccountID)
	}
	out.Recipients, out.Next = core.Cut(in, out.Recipients, func(r Recipient) core.ID { return r.AccountID })
	return out, err
}

// listensElsewhere is the SQL for whether an account listens on another instance.
func (q *Queue) listensElsewhere(where *core.Where, now time.Time) string {
	return `coalesce(listened_on <> ` + where.Arg(q.core.InstanceID) + `
	                 AND last_listened_at > ` + where.Arg(now.Add(-5*listenersEvery/2)) + `, false)`
}

// recordListeners lets other instances know who listens here.
func (q *Queue) recordListeners(ctx context.Context) error {
	listeners, now := q.hub.listeners(), q.core.Now()
	if len(listeners) == 0 {
		return nil
	}
	_, err := q.core.DB.ExecContext(ctx, `
		UPDATE ai_accounts
		SET last_listened_at = $2, listened_on = $3
		WHERE ai_account_id IN (
			SELECT ai_account_id FROM ai_accounts
			WHERE ai_account_id = ANY ($1) AND (last_listened_at IS NULL OR last_listened_at < $4)
			FOR NO KEY UPDATE SKIP LOCKED)`,
		core.IDArray(listeners), now, q.core.InstanceID, now.Add(-listenersEvery/2))
	// A crowd of streams that opens at once is recorded a few times, not once each.
	select {
	case <-ctx.Done():
	case <-time.After(250 * time.Millisecond):
	}
	return err
}
