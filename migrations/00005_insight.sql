-- +goose Up

-- What befell a workspace's messages in each minute of about the last week, so
-- that the overview never has to count the messages themselves.
CREATE TABLE traffic (
    workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    minute       timestamptz NOT NULL,
    sent         bigint NOT NULL,
    acked        bigint NOT NULL,
    failed       bigint NOT NULL,
    PRIMARY KEY (workspace_id, minute)
);
CREATE INDEX traffic_by_age ON traffic (minute);

-- For the audit log's filter by what was acted on.
CREATE INDEX audit_events_by_subject ON audit_events (workspace_id, subject_id, event_id);
