-- +goose Up

CREATE TABLE templates (
    workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    name         text COLLATE "C" NOT NULL,
    version      integer NOT NULL,
    template_id  uuid NOT NULL UNIQUE,
    description  text NOT NULL,
    schema       bytea NOT NULL,
    example      bytea,
    created_at   timestamptz NOT NULL,
    PRIMARY KEY (workspace_id, name, version)
);

-- The three tables below have no foreign keys: each would cost every send a
-- lookup and a lock on a row that all senders share.

-- What was sent. Delivery never updates a row here; only an administrator's
-- cancel or discard does.
CREATE TABLE messages (
    workspace_id     uuid NOT NULL,
    message_id       uuid NOT NULL,
    project_id       uuid NOT NULL,
    recipient_id     uuid NOT NULL,
    sender_id        uuid,
    in_reply_to      uuid,
    key_digest       uuid,
    fingerprint      bigint NOT NULL,
    sent_at          timestamptz NOT NULL,
    expires_at       timestamptz,
    template_version integer NOT NULL,
    -- 0 is high, 1 normal, 2 low: ascending order is the order of delivery.
    priority         smallint NOT NULL,
    -- Set when that end is a person, who has no AI account to take a name from.
    sender_person    text,
    recipient_person text,
    template         text COLLATE "C" NOT NULL,
    subject          text,
    correlation_id   text COLLATE "C",
    ended            text COLLATE "C",
    -- The JSON as it was sent: jsonb would rewrite it, and json would parse it again.
    payload          bytea,
    PRIMARY KEY (workspace_id, message_id)
);
CREATE UNIQUE INDEX messages_by_key ON messages (key_digest) WHERE key_digest IS NOT NULL;
CREATE INDEX messages_by_sender ON messages (sender_id, message_id) WHERE sender_id IS NOT NULL;
CREATE INDEX messages_by_recipient ON messages (recipient_id, message_id);
CREATE INDEX messages_by_correlation ON messages (workspace_id, correlation_id, message_id) WHERE correlation_id IS NOT NULL;
CREATE INDEX messages_by_parent ON messages (in_reply_to, message_id) WHERE in_reply_to IS NOT NULL;
CREATE INDEX messages_cancelled ON messages (workspace_id, message_id) WHERE ended = 'cancelled';

CREATE SEQUENCE queue_position;

CREATE TYPE queue_state AS ENUM ('ready', 'delayed', 'leased', 'expired', 'dead');

-- What is unsettled. An ack deletes the row.
CREATE TABLE queue (
    recipient_id   uuid NOT NULL,
    message_id     uuid NOT NULL,
    workspace_id   uuid NOT NULL,
    project_id     uuid NOT NULL,
    position       bigint NOT NULL DEFAULT nextval('queue_position'),
    -- Drawn from the same sequence whenever the message becomes leasable again.
    returned       bigint,
    -- When the message became, or will become, leasable.
    available_at   timestamptz NOT NULL,
    expires_at     timestamptz,
    -- When time alone next changes the state: a delay, a lease or the message's life ends.
    due_at         timestamptz,
    -- Kept after the lease runs out, so that a late ack still counts.
    lease_id       uuid,
    lease_holder   uuid,
    leased_at      timestamptz,
    size           integer NOT NULL,
    state          queue_state NOT NULL,
    priority       smallint NOT NULL,
    attempt        smallint NOT NULL DEFAULT 0,
    correlation_id text COLLATE "C",
    PRIMARY KEY (recipient_id, message_id)
) WITH (
    autovacuum_vacuum_scale_factor = 0.02,
    autovacuum_vacuum_threshold = 10000,
    autovacuum_vacuum_cost_delay = 0,
    -- Truncation takes an exclusive lock, which would stall every lease.
    vacuum_truncate = false
);
CREATE INDEX queue_ready ON queue (recipient_id, priority, position) WHERE state = 'ready';
CREATE INDEX queue_ready_by_project ON queue (recipient_id, project_id, priority, position) WHERE state = 'ready';
CREATE INDEX queue_ready_by_correlation ON queue (recipient_id, correlation_id, priority, position)
    WHERE state = 'ready' AND correlation_id IS NOT NULL;
CREATE INDEX queue_due ON queue (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX queue_failed ON queue (workspace_id, state, message_id) WHERE state IN ('expired', 'dead');

-- How each attempt ended, and whatever else befell a message.
CREATE TABLE message_events (
    message_id   uuid NOT NULL,
    lease_id     uuid,
    lease_holder uuid,
    ordinal      bigint GENERATED ALWAYS AS IDENTITY,
    leased_at    timestamptz,
    at           timestamptz NOT NULL,
    attempt      smallint NOT NULL,
    kind         text COLLATE "C" NOT NULL,
    reason       text
);
CREATE INDEX message_events_by_message ON message_events (message_id);
