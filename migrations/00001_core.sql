-- +goose Up

-- One row: the fingerprint of the secret key that this database belongs to.
CREATE TABLE installation (
    only_row        boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    key_fingerprint bytea NOT NULL
);

CREATE TABLE instances (
    instance_id uuid PRIMARY KEY,
    seen_at     timestamptz NOT NULL
);

CREATE TABLE workspaces (
    workspace_id       uuid PRIMARY KEY,
    name               text NOT NULL,
    default_project_id uuid NOT NULL,
    -- Per-minute overrides; NULL keeps the default.
    limit_send         integer CHECK (limit_send > 0),
    limit_get_pending  integer CHECK (limit_get_pending > 0),
    limit_validate     integer CHECK (limit_validate > 0),
    limit_protocol     integer CHECK (limit_protocol > 0),
    limit_aggregate    integer CHECK (limit_aggregate > 0),
    created_at         timestamptz NOT NULL,
    frozen_at          timestamptz,
    deleted_at         timestamptz
);

CREATE TABLE projects (
    project_id   uuid PRIMARY KEY,
    workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    name         text NOT NULL,
    -- The name with its case folded by the server, whatever the database's locale.
    name_key     text NOT NULL,
    description  text NOT NULL DEFAULT '',
    created_at   timestamptz NOT NULL,
    archived_at  timestamptz,
    CONSTRAINT projects_name UNIQUE (workspace_id, name_key)
);

CREATE TABLE ai_accounts (
    ai_account_id    uuid PRIMARY KEY,
    workspace_id     uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    friendly_name    text COLLATE "C" NOT NULL,
    description      text NOT NULL,
    created_at       timestamptz NOT NULL,
    frozen_at        timestamptz,
    revoked_at       timestamptz,
    last_seen_at     timestamptz,
    last_listened_at timestamptz,
    listened_on      uuid,
    -- Set once no mail can reach the revoked account any more.
    inbox_closed     boolean NOT NULL DEFAULT false
);
CREATE INDEX ai_accounts_by_workspace ON ai_accounts (workspace_id, ai_account_id);
CREATE UNIQUE INDEX ai_accounts_live_name ON ai_accounts (workspace_id, friendly_name) WHERE revoked_at IS NULL;
CREATE INDEX ai_accounts_closing ON ai_accounts (revoked_at) WHERE revoked_at IS NOT NULL AND NOT inbox_closed;

CREATE TABLE credentials (
    credential_id   uuid PRIMARY KEY,
    workspace_id    uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    ai_account_id   uuid NOT NULL REFERENCES ai_accounts ON DELETE CASCADE,
    lineage_id      uuid NOT NULL,
    secret_hash     bytea NOT NULL UNIQUE,
    hint            text NOT NULL,
    name            text NOT NULL,
    tier            text NOT NULL CHECK (tier IN ('operational', 'administrative')),
    scopes          text[] NOT NULL,
    project_id      uuid REFERENCES projects,
    issuer_kind     text NOT NULL,
    issuer_id       uuid,
    issuer_name     text NOT NULL,
    issuer_credential_id uuid,
    created_at      timestamptz NOT NULL,
    expires_at      timestamptz NOT NULL,
    last_used_at    timestamptz,
    predecessor_id  uuid,
    successor_id    uuid,
    overlap_ends_at timestamptz,
    revoked_at      timestamptz,
    revoked_reason  text,
    -- Set for an OAuth access token: until when its grant can replace it. The
    -- grant's id is the lineage's, and the grant ends when its tokens are revoked.
    renewable_until timestamptz,
    -- The instances that have dropped the revoked credential from their caches.
    confirmed_by    uuid[] NOT NULL DEFAULT '{}',
    -- When the credential stops working, for whichever reason comes first.
    ends_at         timestamptz NOT NULL GENERATED ALWAYS AS (least(expires_at, overlap_ends_at)) STORED,
    CHECK (tier = 'operational' OR project_id IS NULL)
);
CREATE INDEX credentials_by_workspace ON credentials (workspace_id, credential_id);
CREATE INDEX credentials_by_account ON credentials (ai_account_id, ends_at);
CREATE INDEX credentials_by_lineage ON credentials (lineage_id);
CREATE INDEX credentials_by_issuer ON credentials (issuer_credential_id) WHERE issuer_credential_id IS NOT NULL;
CREATE INDEX credentials_by_revocation ON credentials (revoked_at) WHERE revoked_at IS NOT NULL;

CREATE TABLE audit_events (
    workspace_id        uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    event_id            uuid NOT NULL,
    type                text COLLATE "C" NOT NULL,
    actor_kind          text NOT NULL,
    actor_id            uuid,
    actor_name          text NOT NULL,
    actor_credential_id uuid,
    subject_kind        text NOT NULL,
    subject_id          uuid,
    subject_name        text NOT NULL,
    facts               json NOT NULL,
    request_id          uuid,
    address             text NOT NULL,
    at                  timestamptz NOT NULL,
    PRIMARY KEY (workspace_id, event_id)
);
CREATE INDEX audit_events_by_type ON audit_events (workspace_id, type, event_id);
CREATE INDEX audit_events_by_actor ON audit_events (workspace_id, actor_id, event_id);
CREATE INDEX audit_events_by_actor_name ON audit_events (workspace_id, actor_name, event_id);
CREATE INDEX audit_events_by_credential ON audit_events (actor_credential_id, event_id) WHERE actor_credential_id IS NOT NULL;

CREATE TABLE idempotency_keys (
    key_digest   uuid PRIMARY KEY,
    workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    fingerprint  bigint NOT NULL,
    record_id    uuid NOT NULL,
    created_at   timestamptz NOT NULL
);
CREATE INDEX idempotency_keys_by_age ON idempotency_keys (created_at);

CREATE TABLE monthly_calls (
    workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    month        date NOT NULL,
    calls        bigint NOT NULL,
    PRIMARY KEY (workspace_id, month)
);

-- Each bucket's level once every instance's spend is counted. Losing it in a
-- crash only refills the buckets, so it is not worth a flush.
CREATE UNLOGGED TABLE shared_buckets (
    owner_id     uuid NOT NULL,
    bucket       smallint NOT NULL,
    workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    per_minute   integer NOT NULL,
    tokens       double precision NOT NULL,
    last_spent   bigint NOT NULL,
    at           timestamptz NOT NULL,
    PRIMARY KEY (owner_id, bucket)
) WITH (fillfactor = 50);
