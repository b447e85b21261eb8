package workspace

import (
	"context"
	"strings"

	"postmq/core"
)

// BrowseInput is the input of browse_audit_log.
type BrowseInput struct {
	Type      string    `json:"type" is:"lower" max:"100" doc:"One type, such as credential.revoked, or a family, such as credential."`
	Actor     string    `json:"actor" is:"lower" max:"254" doc:"The id of an AI account, a person or a credential; or a friendly name or an email."`
	SubjectID core.ID   `json:"subject_id" doc:"The id of what was acted on, such as an AI account or a credential."`
	Since     core.Time `json:"since" doc:"Events at or after this time."`
	Until     core.Time `json:"until" doc:"Events before this time."`
	core.Page
}

// EventList is a page of audit events, newest first.
type EventList struct {
	Events []core.AuditEvent `json:"events"`
	core.Next
}

// BrowseAuditLog declares browse_audit_log.
func (w *Workspace) BrowseAuditLog() core.Op[BrowseInput, EventList] {
	return core.Op[BrowseInput, EventList]{
		Spec: core.Spec{
			Name:    "browse_audit_log",
			Summary: "Read who changed what in the workspace, newest first.",
			Route:   "GET /v1/audit-log",
			Access: core.Access{
				Scopes:           core.Scopes{core.ScopeViewAuditLog},
				OrAdministrative: true,
				WholeWorkspace:   true,
				Role:             core.Viewer,
			},
		},
		Run: w.browseAuditLog,
	}
}

var eventColumns = core.Columns[core.AuditEvent]("e", "")

func (w *Workspace) browseAuditLog(ctx context.Context, call *core.Call, in BrowseInput) (out EventList, err error) {
	if !in.Until.IsZero() && in.Since.Std().After(in.Until.Std()) {
		return out, core.Malformed("until", "must not be before since")
	}
	var where core.Where
	where.And("workspace_id = ? AND event_id < ?", call.Workspace.ID, in.Before())
	where.AndIf(!in.SubjectID.IsZero(), "subject_id = ?", in.SubjectID)
	where.AndIf(!in.Since.IsZero(), "event_id >= ?", core.FirstID(in.Since.Std()))
	where.AndIf(!in.Until.IsZero(), "event_id < ?", core.FirstID(in.Until.Std()))
	if err := w.filterActor(ctx, &where, call.Workspace.ID, in.Actor); err != nil {
		return out, err
	}

	var query string
	limit := where.Arg(in.Fetch())
	if family, isFamily := familyOf(in.Type); isFamily {
		// The index orders events within one type only. So this hops from each
		// type of the family to the next, and merges the newest of each.
		// "/" is the character after ".", which makes it the end of the family.
		workspace, first, end := where.Arg(call.Workspace.ID), where.Arg(family+"."), where.Arg(family+"/")
		query = `
			WITH RECURSIVE family (member) AS (
				SELECT min(type) FROM audit_events WHERE workspace_id = ` + workspace + ` AND type > ` + first + `
				UNION ALL
				SELECT (SELECT min(type) FROM audit_events WHERE workspace_id = ` + workspace + ` AND type > member)
				FROM family
				WHERE member < ` + end + `
			)
			SELECT ` + eventColumns + `
			FROM family,
			LATERAL (SELECT * FROM audit_events
			         WHERE type = member AND ` + where.SQL() + `
			         ORDER BY event_id DESC
			         LIMIT ` + limit + `) e
			WHERE member < ` + end
	} else {
		where.AndIf(in.Type != "", "type = ?", in.Type)
		query = `SELECT ` + eventColumns + ` FROM audit_events e WHERE ` + where.SQL()
	}
	err = w.core.DB.SelectContext(ctx, &out.Events, query+` ORDER BY e.event_id DESC LIMIT `+limit, where.Args...)
	out.Events, out.Next = core.Cut(in.Page, out.Events, func(e core.AuditEvent) core.ID { return e.ID })
	return out, err
}

// familyOf reads "credential.", "credential.*" and "credential" as one family.
func familyOf(eventType string) (string, bool) {
	family, rest, _ := strings.Cut(eventType, ".")
	return family, family != "" && (rest == "" || rest == "*")
}

// filterActor finds out what the text names before filtering by it, because one
// condition can be read from an index in order, and an OR of three cannot.
func (w *Workspace) filterActor(ctx context.Context, where *core.Where, workspaceID core.ID, actor string) error {
	var names struct {
		Actor      bool `db:"actor"`
		Credential bool `db:"credential"`
	}
	id, notID := core.ParseID(actor)
	if notID == nil {
		err := w.core.DB.GetContext(ctx, &names, `
			SELECT EXISTS (SELECT FROM audit_events WHERE workspace_id = $1 AND actor_id = $2) AS actor,
			       EXISTS (SELECT FROM audit_events WHERE workspace_id = $1 AND actor_credential_id = $2) AS credential`,
			workspaceID, id)
		if err != nil {
			return err
		}
	}
	switch {
	case names.Actor:
		where.And("actor_id = ?", id)
	case names.Credential:
		where.And("actor_credential_id = ?", id)
	case actor != "":
		where.And("actor_name = ?", actor)
	}
	return nil
}
