-- +goose Up

-- Set when the purge of a deleted workspace begins, after which it cannot be restored.
ALTER TABLE workspaces ADD COLUMN purging boolean NOT NULL DEFAULT false;

-- The email under which the operator registered the person. No email is verified,
-- so any other was only claimed. Using a reset link clears it.
ALTER TABLE users ADD COLUMN vouched_email text;

CREATE TABLE setup_links (
    token_hash bytea PRIMARY KEY,
    expires_at timestamptz NOT NULL
);

-- Invitations and password-reset links. Using or cancelling one deletes it.
CREATE TABLE member_links (
    link_id      uuid PRIMARY KEY,
    token_hash   bytea NOT NULL UNIQUE,
    kind         text NOT NULL CHECK (kind IN ('invitation', 'reset_link')),
    workspace_id uuid NOT NULL,
    maker_id     uuid NOT NULL,
    -- Whom the link is for, and the role that they are offered or held when it was made.
    email        text NOT NULL,
    role         text NOT NULL CHECK (role IN ('viewer', 'admin', 'owner')),
    -- The member whose password a reset link sets.
    user_id      uuid CHECK ((user_id IS NULL) = (kind = 'invitation')),
    expires_at   timestamptz NOT NULL,
    FOREIGN KEY (workspace_id, maker_id) REFERENCES memberships ON DELETE CASCADE,
    FOREIGN KEY (workspace_id, user_id) REFERENCES memberships ON DELETE CASCADE
);
CREATE INDEX member_links_by_workspace ON member_links (workspace_id, link_id);
