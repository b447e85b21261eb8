package queue

import (
	"context"
	"errors"
	"slices"

	"github.com/jmoiron/sqlx"

	"postmq/core"
)

// recipient is what sending needs to know of an AI account.
type recipient struct {
	id core.ID
	// projects holds the project of each of its usable credentials, without
	// repeats. The zero ID stands for a credential that reads them all.
	projects []core.ID
}

// onlyProject returns the project that all the credentials are bound to, if there is one.
func (r *recipient) onlyProject() core.ID {
	if len(r.projects) == 1 {
		return r.projects[0]
	}
	return core.ID{}
}

// reads reports whether mail in a project can be collected. An account with no
// credential yet may get one for any project, so its mail waits.
func (r *recipient) reads(project core.ID) bool {
	return len(r.projects) == 0 || slices.Contains(r.projects, core.ID{}) || slices.Contains(r.projects, project)
}

type recipientKey struct {
	workspaceID core.ID
	// to is a friendly name or an id.
	to string
}

func (q *Queue) loadRecipient(ctx context.Context, key recipientKey) (*recipient, error) {
	return q.findRecipient(ctx, q.core.DB, key)
}

func (q *Queue) findRecipient(ctx context.Context, db sqlx.QueryerContext, key recipientKey) (*recipient, error) {
	// An id is also a valid name. The id wins, even a revoked one, so that nobody
	// can take an account's mail by naming their own account after its id.
	id, _ := core.ParseID(key.to)
	var rows []struct {
		ID            core.ID `db:"ai_account_id"`
		HasCredential bool    `db:"has_credential"`
		Collects      bool    `db:"collects"`
		ProjectID     core.ID `db:"project_id"`
	}
	err := sqlx.SelectContext(ctx, db, &rows, `
		SELECT DISTINCT a.ai_account_id, c.credential_id IS NOT NULL AS has_credential,
		       coalesce($5 = ANY (c.scopes), false) AS collects, c.project_id
		FROM (SELECT ai_account_id, revoked_at
		      FROM ai_accounts
		      WHERE workspace_id = $1 AND (ai_account_id = $2 OR friendly_name = $3 AND revoked_at IS NULL)
		      ORDER BY ai_account_id = $2 DESC
		      LIMIT 1) a
		LEFT JOIN credentials c ON c.ai_account_id = a.ai_account_id AND c.revoked_at IS NULL
		                       AND coalesce(c.renewable_until, c.ends_at) > $4
		WHERE a.revoked_at IS NULL
		ORDER BY collects DESC, c.project_id`,
		key.workspaceID, id, key.to, q.core.Now(), core.ScopeGetPending)
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, RecipientNotFound.Errorf("No AI account is called %s. Call list_recipients to see who is there.", core.Quote(key.to)).About("to")
	}
	found := &recipient{id: rows[0].ID}
	for _, row := range rows {
		// Where some credentials can collect mail, the others say nothing about where it should go.
		if row.HasCredential && row.Collects == rows[0].Collects {
			found.projects = append(found.projects, row.ProjectID)
		}
	}
	return found, nil
}

type projectKey struct {
	workspaceID, projectID core.ID
}

func (q *Queue) loadProject(ctx context.Context, key projectKey) (struct{}, error) {
	err := core.CheckProject(ctx, q.core.DB, key.workspaceID, key.projectID)
	if refusal, ok := errors.AsType[*core.Error](err); ok {
		err = refusal.About("project_id")
	}
	return struct{}{}, err
}
