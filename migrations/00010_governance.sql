-- +goose Up

CREATE TABLE policies (
    policy_id    uuid PRIMARY KEY,
    workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    -- NULL for a policy of the whole workspace.
    project_id   uuid REFERENCES projects ON DELETE CASCADE,
    -- The version in force.
    version      integer NOT NULL,
    retired_at   timestamptz
);
CREATE INDEX policies_by_workspace ON policies (workspace_id, policy_id);

-- A version never changes, so an acknowledgement always names the text that was read.
CREATE TABLE policy_versions (
    workspace_id  uuid NOT NULL,
    policy_id     uuid NOT NULL REFERENCES policies ON DELETE CASCADE,
    version       integer NOT NULL,
    title         text NOT NULL,
    body_markdown text NOT NULL,
    published_by  text NOT NULL,
    published_at  timestamptz NOT NULL,
    PRIMARY KEY (policy_id, version)
);

CREATE TABLE policy_acknowledgements (
    workspace_id    uuid NOT NULL,
    policy_id       uuid NOT NULL,
    version         integer NOT NULL,
    ai_account_id   uuid NOT NULL REFERENCES ai_accounts ON DELETE CASCADE,
    acknowledged_at timestamptz NOT NULL,
    PRIMARY KEY (ai_account_id, policy_id, version),
    FOREIGN KEY (policy_id, version) REFERENCES policy_versions ON DELETE CASCADE
);
CREATE INDEX policy_acknowledgements_by_version ON policy_acknowledgements (policy_id, version);

-- What the operator announces to every workspace.
CREATE TABLE advisories (
    advisory_id  uuid PRIMARY KEY,
    revision     integer NOT NULL,
    severity     text NOT NULL CHECK (severity IN ('info', 'warning', 'critical')),
    kind         text NOT NULL,
    title        text NOT NULL,
    text         text NOT NULL,
    remedy       text NOT NULL,
    link         text NOT NULL,
    -- Whom it is for. An empty one narrows nothing.
    client       text NOT NULL,
    component    text NOT NULL,
    fixed_in     text NOT NULL,
    published_at timestamptz NOT NULL,
    revised_at   timestamptz,
    ended_at     timestamptz
);

-- The latest revision that an AI account has told its person of.
CREATE TABLE advisory_reports (
    workspace_id  uuid NOT NULL,
    ai_account_id uuid NOT NULL REFERENCES ai_accounts ON DELETE CASCADE,
    advisory_id   uuid NOT NULL REFERENCES advisories ON DELETE CASCADE,
    revision      integer NOT NULL,
    reported_at   timestamptz NOT NULL,
    PRIMARY KEY (ai_account_id, advisory_id)
);

-- The latest revision that a person has acknowledged for their workspace.
CREATE TABLE advisory_acknowledgements (
    workspace_id    uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    advisory_id     uuid NOT NULL REFERENCES advisories ON DELETE CASCADE,
    revision        integer NOT NULL,
    acknowledged_at timestamptz NOT NULL,
    PRIMARY KEY (workspace_id, advisory_id)
);

-- What anyone has reported to the operator. It belongs to no workspace.
CREATE TABLE abuse_notices (
    notice_id uuid PRIMARY KEY,
    category  text NOT NULL,
    subject   text NOT NULL,
    body      text NOT NULL,
    contact   text NOT NULL,
    -- An IPv4 address, or the first address of an IPv6 /64.
    address   text NOT NULL,
    filed_at  timestamptz NOT NULL
);
