-- +goose Up

-- What the workspace's enabled webhooks subscribe to, parted by spaces. It is
-- cached with the workspace, so that a send knows without a query.
ALTER TABLE workspaces ADD COLUMN subscriptions text NOT NULL DEFAULT '';

CREATE TABLE webhooks (
    webhook_id      uuid PRIMARY KEY,
    workspace_id    uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    url             text NOT NULL,
    description     text NOT NULL,
    event_types     text[] NOT NULL,
    created_at      timestamptz NOT NULL,
    -- Why it is disabled; NULL while it is enabled.
    disabled_reason text,
    failing_since   timestamptz,
    -- The row stays, disabled and empty, until its deliveries have been erased.
    deleted_at      timestamptz,
    -- The one instance that delivers to it, and until when by the database's clock.
    courier_id      uuid,
    courier_until   timestamptz NOT NULL DEFAULT '-infinity'
);
CREATE INDEX webhooks_by_workspace ON webhooks (workspace_id, webhook_id);

CREATE TABLE webhook_secrets (
    webhook_id   uuid NOT NULL REFERENCES webhooks ON DELETE CASCADE,
    secret_id    uuid NOT NULL,
    workspace_id uuid NOT NULL,
    sealed       bytea NOT NULL,
    -- Set by the rotation that replaces it.
    ends_at      timestamptz,
    PRIMARY KEY (webhook_id, secret_id)
);

-- The outbox and the history. It has no foreign key, which would have every
-- send lock its webhook's row.
CREATE TABLE webhook_deliveries (
    webhook_id       uuid NOT NULL,
    delivery_id      uuid NOT NULL,
    workspace_id     uuid NOT NULL,
    created_at       timestamptz NOT NULL,
    next_attempt_at  timestamptz,
    last_attempt_at  timestamptz,
    attempts         integer NOT NULL DEFAULT 0,
    -- Failed attempts since it was queued or redelivered: its place in the backoff.
    failures         integer NOT NULL DEFAULT 0,
    response_status  integer,
    duration_ms      integer,
    state            text NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'delivered', 'failed')),
    event_type       text NOT NULL,
    error            text,
    response_excerpt text,
    body             bytea NOT NULL,
    PRIMARY KEY (webhook_id, delivery_id)
);
CREATE INDEX webhook_deliveries_due ON webhook_deliveries (webhook_id, next_attempt_at) WHERE next_attempt_at IS NOT NULL;
CREATE INDEX webhook_deliveries_undelivered ON webhook_deliveries (webhook_id, state, delivery_id) WHERE state <> 'delivered';
