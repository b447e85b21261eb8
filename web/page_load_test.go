package web_test

import (
	"fmt"
	"testing"
	"time"

	"postmq/core"
	"postmq/web/webtest"
)

const (
	loadedMessages = 1_000_000
	loadedAccounts = 1000
	loadedEvents   = 100_000
	loadedLocks    = 1000
	loadedClaims   = 100_000
	// loadedFailures of the messages are dead or expired, and the rest wait.
	loadedFailures = 1000
)

// crowd is a workspace at the size that every page must be quick at.
type crowd struct {
	*webtest.Server
	owner *webtest.Visitor
	// One record of each kind. The account is the recipient of the message.
	account, credential, message, resource, webhook core.ID
	// journal holds a word for each kind of journal record, followed by an id.
	journal         []string
	policy, project core.ID
}

// loadCrowd fills a new database by SQL, with the mail spread over this many inboxes.
func loadCrowd(b *testing.B, inboxes int) crowd {
	s := webtest.Start(b, webtest.Options{})
	w := s.Workspace()
	c := crowd{Server: s, owner: w.Owner()}
	s.StepUp(c.owner)
	now := s.Core.Now()

	// An id of the given kind, made n seconds into the 12 days that end now.
	s.Exec(`
		CREATE FUNCTION loaded_id(kind int, n bigint, now timestamptz) RETURNS uuid LANGUAGE sql STABLE
		RETURN (lpad(to_hex((date_part('epoch', now)::bigint - 12 * 86400 + n) * 1000), 12, '0') || lpad(to_hex(kind), 20, '0'))::uuid`)
	// It is disabled, so nothing is ever sent to it.
	c.webhook = core.NewID(now)
	s.Exec(`
		INSERT INTO webhooks (workspace_id, webhook_id, url, description, event_types, created_at, disabled_reason)
		VALUES ($1, $2, $3, '', '{*}', $4, 'manual')`, w.ID, c.webhook, s.URL, now)
	s.Exec(`
		INSERT INTO webhook_deliveries (workspace_id, webhook_id, delivery_id, created_at, attempts, response_status, duration_ms, state, event_type, body)
		SELECT $1, $2, loaded_id(9, n, $3), $3, 1, 200, 12, CASE WHEN n % 1000 = 0 THEN 'failed' ELSE 'delivered' END, 'message.sent', '{}'
		FROM generate_series(1, $4::int) n`, w.ID, c.webhook, now, loadedEvents)
	s.Exec(`
		INSERT INTO ai_accounts (ai_account_id, workspace_id, friendly_name, description, created_at, last_seen_at, frozen_at)
		SELECT loaded_id(1, n, $2), $1, 'agent-' || n, 'Reviews pull requests.', $2, $2, CASE WHEN n % 100 = 99 THEN $2::timestamptz END
		FROM generate_series(0, $3::int - 1) n`, w.ID, now, loadedAccounts)
	s.Exec(`
		INSERT INTO credentials (credential_id, workspace_id, ai_account_id, lineage_id, secret_hash, hint, name, tier, scopes,
		                         issuer_kind, issuer_name, created_at, last_used_at, expires_at)
		SELECT loaded_id(2, n, $2), $1, loaded_id(1, n, $2), loaded_id(2, n, $2), int4send(n), 'abcd', 'laptop ' || n, 'operational',
		       '{send,get_pending,ack}', 'operator', 'operator', $2, $2, $2 + (n % 300 + 1) * interval '1 day'
		FROM generate_series(0, $3::int - 1) n`, w.ID, now, loadedAccounts)
	s.Exec(`
		INSERT INTO audit_events (workspace_id, event_id, type, actor_kind, actor_id, actor_name, actor_credential_id,
		                          subject_kind, subject_id, subject_name, facts, address, at)
		SELECT $1, loaded_id(3, n * 10, $2), (ARRAY['credential.issued', 'credential.revoked', 'ai_account.created'])[n % 3 + 1],
		       'ai_account', loaded_id(1, n % $4, $2), 'agent-' || n % $4, loaded_id(2, n % $4, $2),
		       'credential', loaded_id(2, n % $4, $2), 'laptop', '{"tier": "operational", "scopes": "send"}', '192.0.2.1',
		       $2 - interval '12 days' + n * interval '10 seconds'
		FROM generate_series(1, $3::int) n`, w.ID, now, loadedEvents, loadedAccounts)
	s.Exec(`
		INSERT INTO traffic (workspace_id, minute, sent, acked, failed)
		SELECT $1, date_trunc('minute', $2::timestamptz) - n * interval '1 minute', 60 + n % 50, 60 + n % 40, n % 2
		FROM generate_series(0, 7 * 24 * 60 - 1) n`, w.ID, now)
	s.Exec(`
		INSERT INTO messages (workspace_id, message_id, project_id, recipient_id, sender_id, fingerprint, sent_at,
		                      template, template_version, priority, subject, correlation_id, payload)
		SELECT $1, loaded_id(4, n, $2), $3, loaded_id(1, n % $5, $2), loaded_id(1, n / 7 % $6, $2), 0,
		       $2 - interval '12 days' + n * interval '1 second', 'freeform', 1, 1, 'Build ' || n,
		       CASE WHEN n % 10 = 0 THEN 'job-' || n / 100 END, '{"text": "The staging deploy is finished."}'
		FROM generate_series(0, $4::int - 1) n`, w.ID, now, w.Operator().Workspace.DefaultProjectID, loadedMessages, inboxes, loadedAccounts)
	// The failures are the oldest, where a newest-first list has to look hardest.
	s.Exec(`
		INSERT INTO queue (recipient_id, message_id, workspace_id, project_id, available_at, size, priority, correlation_id, state)
		SELECT recipient_id, message_id, workspace_id, project_id, sent_at, length(payload), priority, correlation_id,
		       CASE WHEN message_id < loaded_id(4, $2::int / 2, $1) THEN 'dead'
		            WHEN message_id < loaded_id(4, $2, $1) THEN 'expired'
		            ELSE 'ready' END::queue_state
		FROM messages`, now, loadedFailures)
	c.loadClaims(w, now)
	c.journal = c.loadJournal(b, w, now)
	c.project = w.Operator().Workspace.DefaultProjectID
	for range 10 {
		path := c.owner.Post("/policies/new", "title", "Reviews", "body_markdown", "Ask **first**.").Header.Get("Location")
		if err := c.policy.UnmarshalText([]byte(path[len("/policies/"):])); err != nil {
			b.Fatal(err)
		}
	}
	s.Exec(`VACUUM ANALYZE`)

	err := s.Core.DB.QueryRow(`SELECT loaded_id(1, 0, $1), loaded_id(2, 0, $1), loaded_id(4, $2, $1)`, now, loadedMessages/2).
		Scan(&c.account, &c.credential, &c.message)
	if err != nil {
		b.Fatal(err)
	}
	// The limiter knows only of credentials that have called.
	for range 60 {
		w.Issue(w.Admin.AccountID, core.IssueInput{}).REST().Call("whoami", nil).OK()
	}
	return c
}

// loadClaims makes many locks, and gives the first a holder, a queue and a long history.
func (c *crowd) loadClaims(w *webtest.Workspace, now time.Time) {
	for n := range 20 {
		taken := w.Agent(fmt.Sprint("claimant-", n), core.ScopeClaim).REST().
			Call("claim", webtest.Args{"resource_name": "staging-db", "ttl_seconds": 3600, "max_wait_seconds": 3600}).OK()
		c.resource = webtest.Get[core.ID](taken, "claim.resource_id")
	}
	c.Exec(`
		INSERT INTO resources
		SELECT copy.*
		FROM resources r, generate_series(1, $2::int) n, jsonb_populate_record(r, jsonb_build_object(
			'resource_id', loaded_id(5, n, $1), 'root_id', loaded_id(5, n, $1), 'due_at', NULL,
			'display_name', 'lock-' || n, 'name_key', 'lock-' || n, 'identity_key', 'lock-' || n)) copy`, now, loadedLocks)
	c.Exec(`
		INSERT INTO claims
		SELECT copy.*
		FROM claims c, generate_series(1, $2::int) n, jsonb_populate_record(c, jsonb_build_object(
			'claim_id', loaded_id(6, n, $1), 'state', 'released', 'occupancy', 'none', 'ended_at', c.granted_at, 'end_reason', 'released')) copy
		WHERE c.state = 'admitted'`, now, loadedClaims)
}

// settle turns all the mail into mail that was acked.
func (c crowd) settle() {
	c.Exec(`INSERT INTO message_events (message_id, leased_at, at, attempt, kind) SELECT message_id, sent_at, sent_at, 1, 'acked' FROM messages`)
	c.Exec(`TRUNCATE queue`)
	c.Exec(`VACUUM ANALYZE queue, message_events`)
}
