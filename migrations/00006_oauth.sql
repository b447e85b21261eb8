-- +goose Up

CREATE TABLE oauth_clients (
    -- An id that we gave out, or the URL of the client's metadata document.
    client_id     text COLLATE "C" PRIMARY KEY,
    secret_hash   bytea,
    name          text NOT NULL,
    redirect_uris text[] NOT NULL,
    grant_types   text[] NOT NULL,
    -- When it registered, or when its document was last fetched.
    read_at       timestamptz NOT NULL,
    -- A client that was ever approved is kept for good: it caches its id.
    approved      boolean NOT NULL DEFAULT false
);
CREATE INDEX oauth_clients_unapproved ON oauth_clients (read_at) WHERE NOT approved;

-- One approval by a person. Whether it is still in force is written on its
-- current access token, so that every way of revoking a credential ends it.
CREATE TABLE oauth_grants (
    grant_id               uuid PRIMARY KEY,
    workspace_id           uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    ai_account_id          uuid NOT NULL REFERENCES ai_accounts ON DELETE CASCADE,
    project_id             uuid,
    scopes                 text[] NOT NULL,
    client_id              text COLLATE "C" NOT NULL REFERENCES oauth_clients,
    client_name            text NOT NULL,
    approver_kind          text NOT NULL,
    approver_id            uuid,
    approver_name          text NOT NULL,
    approver_credential_id uuid,
    approved_at            timestamptz NOT NULL,
    -- The authorization code and what it is bound to. All are empty for a device.
    code_hash              bytea UNIQUE,
    code_challenge         text NOT NULL,
    redirect_uri           text NOT NULL,
    -- The rest is NULL until the client has collected its first tokens.
    credential_id          uuid,
    refresh_hash           bytea UNIQUE,
    spent_refresh_hash     bytea UNIQUE,
    refreshed_at           timestamptz
);
CREATE INDEX oauth_grants_by_workspace ON oauth_grants (workspace_id, grant_id);
CREATE INDEX oauth_grants_by_client ON oauth_grants (client_id);
CREATE INDEX oauth_grants_uncollected ON oauth_grants (approved_at) WHERE credential_id IS NULL;

CREATE TABLE oauth_device_requests (
    device_code_hash bytea PRIMARY KEY,
    user_code_hash   bytea NOT NULL UNIQUE,
    client_id        text COLLATE "C" NOT NULL REFERENCES oauth_clients ON DELETE CASCADE,
    scopes           text[] NOT NULL,
    address          text NOT NULL,
    created_at       timestamptz NOT NULL,
    polled_at        timestamptz,
    grant_id         uuid REFERENCES oauth_grants ON DELETE CASCADE,
    denied           boolean NOT NULL DEFAULT false
);
