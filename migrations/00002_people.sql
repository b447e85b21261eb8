-- +goose Up

CREATE TABLE users (
    user_id         uuid PRIMARY KEY,
    -- Trimmed and in lower case.
    email           text NOT NULL UNIQUE,
    password_hash   text,
    mfa_enrolled_at timestamptz,
    -- Encrypted under a key derived from the secret key.
    totp_secret     bytea,
    -- The 30-second step of the last code accepted. Only a later one will do.
    totp_step       bigint NOT NULL DEFAULT 0,
    -- Second-factor and step-up attempts since the last success.
    attempts        integer NOT NULL DEFAULT 0,
    next_attempt_at timestamptz,
    entra_tenant    text,
    entra_object    text,
    -- What Microsoft called the identity when it was linked. It is only ever shown.
    entra_name      text NOT NULL DEFAULT '',
    created_at      timestamptz NOT NULL,
    CONSTRAINT one_person_per_entra_identity UNIQUE (entra_tenant, entra_object)
);

CREATE TABLE recovery_codes (
    user_id   uuid NOT NULL REFERENCES users ON DELETE CASCADE,
    code_hash bytea NOT NULL,
    PRIMARY KEY (user_id, code_hash)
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
    -- Such a row is no sign-in. It only lets its holder offer the second factor.
    awaits_code   boolean NOT NULL DEFAULT false,
    address       text NOT NULL,
    -- The browser and system, as the User-Agent header named them.
    device        text NOT NULL,
    created_at    timestamptz NOT NULL,
    last_seen_at  timestamptz NOT NULL,
    stepped_up_at timestamptz
);
CREATE INDEX sign_ins_by_user ON sign_ins (user_id);
