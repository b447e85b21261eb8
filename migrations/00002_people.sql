-- +goose Up

CREATE TABLE users (
    user_id       uuid PRIMARY KEY,
    -- Trimmed and in lower case.
    email         text NOT NULL UNIQUE,
    password_hash text,
    mfa_enrolled_at timestamptz,
    created_at    timestamptz NOT NULL
);

CREATE TABLE memberships (
    workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    user_id      uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    role         text NOT NULL CHECK (role IN ('viewer', 'admin', 'owner')),
    created_at   timestamptz NOT NULL,
    PRIMARY KEY (workspace_id, user_id)
);
CREATE INDEX memberships_by_user ON memberships (user_id);

CREATE TABLE sign_ins (
    session_id    uuid PRIMARY KEY,
    -- A keyed hash of the token that the cookie carries.
    token_hash    bytea NOT NULL UNIQUE,
    user_id       uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    -- The workspace last chosen. Membership is checked again on every request.
    workspace_id  uuid,
    method        text NOT NULL CHECK (method IN ('password', 'entra')),
    with_mfa      boolean NOT NULL,
    address       text NOT NULL,
    user_agent    text NOT NULL,
    created_at    timestamptz NOT NULL,
    last_seen_at  timestamptz NOT NULL,
    stepped_up_at timestamptz
);
CREATE INDEX sign_ins_by_user ON sign_ins (user_id);
