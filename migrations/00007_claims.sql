-- +goose Up

CREATE TABLE resources (
    resource_id              uuid PRIMARY KEY,
    workspace_id             uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    -- NULL for a plain lock, which every project shares.
    project_id               uuid,
    parent_resource_id       uuid,
    -- The top of the resource's tree. Its row is the lock for the whole tree.
    root_id                  uuid NOT NULL,
    kind                     text NOT NULL,
    display_name             text NOT NULL,
    name_key                 text COLLATE "C" NOT NULL,
    identity_kind            text NOT NULL,
    identity_key             text COLLATE "C" NOT NULL,
    identity_crosscheck      text,
    admission                text NOT NULL CHECK (admission IN ('adapter', 'none')),
    receipt_provider         text,
    mode                     text NOT NULL,
    quantity                 integer NOT NULL,
    capabilities             bytea NOT NULL,
    enforcement              bytea NOT NULL,
    aliases                  bytea NOT NULL,
    provider                 bytea NOT NULL,
    health                   text NOT NULL,
    telemetry                bytea NOT NULL,
    reported_at              timestamptz,
    reachability             text NOT NULL,
    reachability_observed_at timestamptz,
    -- The last fence given out. Resources are never deleted, so it never starts again.
    fence                    bigint NOT NULL,
    registered_by            uuid,
    created_at               timestamptz NOT NULL,
    withdrawn_at             timestamptz,
    withdrawn_by             text,
    -- On a root: when time alone next changes something in its tree.
    due_at                   timestamptz,
    CONSTRAINT resources_identity UNIQUE (workspace_id, identity_kind, identity_key)
) WITH (fillfactor = 70);
CREATE INDEX resources_by_workspace ON resources (workspace_id, resource_id);
CREATE INDEX resources_by_root ON resources (root_id);
CREATE INDEX resources_by_name ON resources (workspace_id, name_key);
CREATE INDEX resources_due ON resources (due_at) WHERE due_at IS NOT NULL;

CREATE TABLE resource_roles (
    resource_id   uuid NOT NULL REFERENCES resources ON DELETE CASCADE,
    ai_account_id uuid NOT NULL REFERENCES ai_accounts ON DELETE CASCADE,
    role          text NOT NULL CHECK (role IN ('adapter', 'incumbent', 'maintainer', 'watcher')),
    PRIMARY KEY (resource_id, ai_account_id, role)
);
CREATE INDEX resource_roles_by_account ON resource_roles (ai_account_id, role);

CREATE TABLE protected_windows (
    window_id   uuid PRIMARY KEY,
    resource_id uuid NOT NULL REFERENCES resources ON DELETE CASCADE,
    label       text NOT NULL,
    starts_at   timestamptz NOT NULL,
    ends_at     timestamptz NOT NULL
);
CREATE INDEX protected_windows_by_resource ON protected_windows (resource_id, ends_at);

CREATE TABLE claims (
    claim_id              uuid PRIMARY KEY,
    workspace_id          uuid NOT NULL,
    project_id            uuid NOT NULL,
    resource_id           uuid NOT NULL REFERENCES resources ON DELETE CASCADE,
    ai_account_id         uuid NOT NULL,
    lineage_id            uuid NOT NULL,
    holder_instance       text NOT NULL,
    state                 text NOT NULL,
    -- What the claim still takes of its resource, which can outlast the claim.
    occupancy             text NOT NULL,
    arrival               bigint NOT NULL,
    fence                 bigint,
    mode                  text NOT NULL,
    quantity              integer NOT NULL,
    purpose               text NOT NULL,
    yield_policy          text NOT NULL,
    ttl_seconds           integer NOT NULL,
    expected_seconds      integer,
    job                   bytea NOT NULL,
    build_session_id      text,
    resumes_claim_id      uuid,
    displaced_at          timestamptz,
    drain_deadline_at     timestamptz,
    drain_reason          text,
    -- How many waiters' requests the holder has been told of.
    yields_asked          integer NOT NULL,
    drains_asked          integer NOT NULL,
    execution             text,
    execution_observed_at timestamptz,
    device_observed_at    timestamptz,
    -- Only the latest, since an adapter repeats its report for as long as a slot is stuck.
    receipt               bytea NOT NULL,
    created_at            timestamptz NOT NULL,
    wait_deadline_at      timestamptz,
    granted_at            timestamptz,
    expires_at            timestamptz,
    ended_at              timestamptz,
    end_reason            text
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);
-- All that a decision reads, so that ended claims cost it nothing.
CREATE INDEX claims_open ON claims (resource_id) WHERE state = 'queued' OR occupancy <> 'none';
CREATE INDEX claims_by_resource ON claims (resource_id, claim_id);
CREATE INDEX claims_by_account ON claims (ai_account_id, claim_id);
CREATE INDEX claims_by_workspace ON claims (workspace_id, claim_id);
