package core

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
)

// ActorKind says what sort of thing acted.
type ActorKind string

// The kinds of actor.
const (
	ActorAgent    ActorKind = "ai_account"
	ActorPerson   ActorKind = "person"
	ActorOperator ActorKind = "operator"
	ActorServer   ActorKind = "server"
)

// ServerName is the name under which the server acts and sends notices.
const ServerName = "postmq"

// Actor is who did something, as they were named at the time.
type Actor struct {
	Kind         ActorKind `json:"kind" db:"kind" enum:"ai_account,person,operator,server"`
	ID           ID        `json:"id" db:"id"`
	Name         string    `json:"name" db:"name"`
	CredentialID ID        `json:"credential_id" db:"credential_id"`
}

// Subject is what something was done to, as it was named at the time.
type Subject struct {
	Kind string `json:"kind" db:"kind"`
	ID   ID     `json:"id" db:"id"`
	Name string `json:"name" db:"name"`
}

// Facts are the particulars of an audit event, which differ by its type.
type Facts map[string]string

// Scan implements sql.Scanner.
func (f *Facts) Scan(src any) error {
	text, ok := src.([]byte)
	if !ok {
		return fmt.Errorf("cannot read facts from %T", src)
	}
	return json.Unmarshal(text, f)
}

// AuditEvent is one row of the audit trail.
type AuditEvent struct {
	ID        ID      `json:"event_id" db:"event_id"`
	Type      string  `json:"type" db:"type"`
	Actor     Actor   `json:"actor" db:"actor,nested"`
	Subject   Subject `json:"subject" db:"subject,nested"`
	At        Time    `json:"at" db:"at"`
	Facts     Facts   `json:"details" db:"facts"`
	RequestID ID      `json:"request_id" db:"request_id"`
	Address   Text    `json:"address" db:"address"`
}

// Audit records an event in the transaction, so that a change whose record
// cannot be written does not happen. Webhooks that subscribe to the type are told.
func (tx *Tx) Audit(ctx context.Context, eventType string, subject Subject, facts Facts) error {
	return tx.AuditIn(ctx, tx.WorkspaceID, eventType, subject, facts)
}

// AuditIn is Audit for another workspace than the transaction's own.
func (tx *Tx) AuditIn(ctx context.Context, workspaceID ID, eventType string, subject Subject, facts Facts) error {
	record := tx.auditEvent(eventType, subject, facts)
	if err := tx.record(ctx, workspaceID, record); err != nil {
		return err
	}
	event, err := NewOutboxEvent(workspaceID, eventType, tx.Now, struct {
		WorkspaceID ID `json:"workspace_id"`
		AuditEvent
	}{workspaceID, record})
	if err != nil {
		return err
	}
	return tx.Emit(ctx, event)
}

// AuditOnly is Audit for a type whose webhook event the feature emits itself.
func (tx *Tx) AuditOnly(ctx context.Context, eventType string, subject Subject, facts Facts) error {
	return tx.record(ctx, tx.WorkspaceID, tx.auditEvent(eventType, subject, facts))
}

func (tx *Tx) auditEvent(eventType string, subject Subject, facts Facts) AuditEvent {
	return AuditEvent{
		ID: NewID(tx.Now), Type: eventType, Actor: tx.Actor, Subject: subject, At: At(tx.Now),
		Facts: facts, RequestID: tx.request.RequestID, Address: Text(tx.Address()),
	}
}

func (tx *Tx) record(ctx context.Context, workspaceID ID, e AuditEvent) error {
	encoded, err := Marshal(e.Facts)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `
		INSERT INTO audit_events (
			workspace_id, event_id, type, actor_kind, actor_id, actor_name, actor_credential_id,
			subject_kind, subject_id, subject_name, facts, request_id, address, at)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)`,
		workspaceID, e.ID, e.Type, e.Actor.Kind, e.Actor.ID, e.Actor.Name, e.Actor.CredentialID,
		e.Subject.Kind, e.Subject.ID, Redact(e.Subject.Name), Redact(string(encoded)), e.RequestID, string(e.Address), e.At)
	return err
}

func (c *Core) pruneAudit(ctx context.Context, now time.Time) error {
	if c.AuditRetention == 0 {
		return nil
	}
	return c.DeleteInBatches(ctx, `
		DELETE FROM audit_events
		WHERE (workspace_id, event_id) IN (
			SELECT old.workspace_id, old.event_id
			FROM workspaces w,
			LATERAL (SELECT workspace_id, event_id FROM audit_events
			         WHERE workspace_id = w.workspace_id AND event_id < $1
			         LIMIT $2) old
			LIMIT $2)`, FirstID(now.Add(-c.AuditRetention)), PruneBatch)
}
