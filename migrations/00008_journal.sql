-- +goose Up

CREATE TABLE build_sessions (
    build_session_id       uuid PRIMARY KEY,
    workspace_id           uuid NOT NULL,
    project_id             uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
    author_id              uuid NOT NULL,
    author                 text NOT NULL,
    created_at             timestamptz NOT NULL,
    computer               text NOT NULL,
    -- A digest of the computer's name, with its case folded by the server, whatever the database's locale.
    computer_key           bigint NOT NULL,
    branch                 text NOT NULL,
    worktree_path          text,
    intent                 text,
    status                 text NOT NULL DEFAULT 'active',
    last_seen_at           timestamptz NOT NULL,
    closed_at              timestamptz,
    current_state_markdown text,
    state_updated_at       timestamptz,
    state_head             text GENERATED ALWAYS AS (left(current_state_markdown, 4000)) STORED,
    state_truncated        boolean GENERATED ALWAYS AS (coalesce(length(current_state_markdown) > 4000, false)) STORED,
    history_markdown       text,
    related_prs            jsonb NOT NULL DEFAULT '[]',
    related_commit_shas    jsonb NOT NULL DEFAULT '[]'
);
CREATE UNIQUE INDEX build_sessions_active ON build_sessions (project_id, author_id, computer_key, branch) WHERE status = 'active';
CREATE INDEX build_sessions_by_workspace ON build_sessions (workspace_id, build_session_id);
CREATE INDEX build_sessions_by_project ON build_sessions (project_id, build_session_id);
CREATE INDEX build_sessions_by_note ON build_sessions (project_id, state_updated_at, build_session_id) WHERE state_updated_at IS NOT NULL;

CREATE TABLE build_session_usage (
    build_session_id      uuid NOT NULL REFERENCES build_sessions ON DELETE CASCADE,
    client_session_id     text COLLATE "C" NOT NULL,
    workspace_id          uuid NOT NULL,
    project_id            uuid NOT NULL,
    agent                 text NOT NULL,
    models                text[] NOT NULL,
    input_tokens          bigint NOT NULL,
    cache_write_5m_tokens bigint NOT NULL,
    cache_write_1h_tokens bigint NOT NULL,
    cache_read_tokens     bigint NOT NULL,
    output_tokens         bigint NOT NULL,
    turns                 bigint NOT NULL,
    sidechain_turns       bigint NOT NULL,
    reporter_version      text,
    window_start          timestamptz,
    window_end            timestamptz,
    -- The window's end, or without one the time of the report.
    used_at               timestamptz NOT NULL,
    PRIMARY KEY (build_session_id, client_session_id)
);
CREATE INDEX build_session_usage_by_time ON build_session_usage (workspace_id, used_at);

-- In the tables that can be searched, title_words lets a search reach an old
-- record by its title when the word is common in newer bodies.
CREATE TABLE decisions (
    decision_id                uuid PRIMARY KEY,
    workspace_id               uuid NOT NULL,
    project_id                 uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
    author_id                  uuid NOT NULL,
    author                     text NOT NULL,
    created_at                 timestamptz NOT NULL,
    title                      text NOT NULL,
    body_markdown              text NOT NULL,
    excerpt                    text GENERATED ALWAYS AS (left(body_markdown, 200)) STORED,
    title_words                tsvector NOT NULL,
    words                      tsvector NOT NULL,
    build_session_id           uuid,
    entry_date                 text COLLATE "C" NOT NULL,
    backfilled                 boolean NOT NULL,
    has_public_contract_impact boolean NOT NULL,
    files_touched_count        integer,
    files_touched              jsonb NOT NULL,
    source_pr_url              text,
    supersedes                 uuid,
    superseded_by              uuid
);
CREATE INDEX decisions_by_workspace ON decisions (workspace_id, decision_id);
CREATE INDEX decisions_by_project ON decisions (project_id, decision_id);
CREATE INDEX decisions_by_session ON decisions (build_session_id, decision_id) WHERE build_session_id IS NOT NULL;
CREATE INDEX decisions_by_title_word ON decisions USING gin (title_words) WITH (gin_pending_list_limit = 256);
CREATE INDEX decisions_by_word ON decisions USING gin (words) WITH (gin_pending_list_limit = 256);

CREATE TABLE backlog_items (
    backlog_item_id  uuid PRIMARY KEY,
    workspace_id     uuid NOT NULL,
    project_id       uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
    author_id        uuid NOT NULL,
    author           text NOT NULL,
    created_at       timestamptz NOT NULL,
    title            text NOT NULL,
    body_markdown    text NOT NULL,
    excerpt          text GENERATED ALWAYS AS (left(body_markdown, 200)) STORED,
    title_words      tsvector NOT NULL,
    words            tsvector NOT NULL,
    updated_at       timestamptz NOT NULL,
    status           text NOT NULL DEFAULT 'open',
    priority         text NOT NULL,
    urgency          smallint GENERATED ALWAYS AS (
        CASE priority WHEN 'critical' THEN 3 WHEN 'high' THEN 2 WHEN 'medium' THEN 1 ELSE 0 END) STORED,
    category         text,
    issue_url        text,
    triaged_by       text,
    closed_at        timestamptz,
    closing_notes    text,
    closing_pr_url   text,
    dismissal_reason text
);
CREATE INDEX backlog_items_by_workspace ON backlog_items (workspace_id, backlog_item_id);
CREATE INDEX backlog_items_by_project ON backlog_items (project_id, backlog_item_id);
CREATE INDEX backlog_items_by_status ON backlog_items (workspace_id, status, project_id);
CREATE INDEX backlog_items_by_urgency ON backlog_items (project_id, urgency, backlog_item_id) WHERE closed_at IS NULL;
CREATE INDEX backlog_items_by_title_word ON backlog_items USING gin (title_words) WITH (gin_pending_list_limit = 256);
CREATE INDEX backlog_items_by_word ON backlog_items USING gin (words) WITH (gin_pending_list_limit = 256);

CREATE TABLE lessons (
    lesson_id     uuid PRIMARY KEY,
    workspace_id  uuid NOT NULL,
    project_id    uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
    author_id     uuid NOT NULL,
    author        text NOT NULL,
    created_at    timestamptz NOT NULL,
    title         text NOT NULL,
    body_markdown text NOT NULL,
    excerpt       text GENERATED ALWAYS AS (left(body_markdown, 200)) STORED,
    title_words   tsvector NOT NULL,
    words         tsvector NOT NULL,
    updated_at    timestamptz NOT NULL,
    status        text NOT NULL DEFAULT 'active',
    rule_id       uuid
);
CREATE INDEX lessons_by_workspace ON lessons (workspace_id, lesson_id);
CREATE INDEX lessons_by_project ON lessons (project_id, lesson_id);
CREATE INDEX lessons_by_title_word ON lessons USING gin (title_words) WITH (gin_pending_list_limit = 256);
CREATE INDEX lessons_by_word ON lessons USING gin (words) WITH (gin_pending_list_limit = 256);

CREATE TABLE rules (
    rule_id            uuid PRIMARY KEY,
    workspace_id       uuid NOT NULL,
    project_id         uuid NOT NULL REFERENCES projects ON DELETE CASCADE,
    author_id          uuid NOT NULL,
    author             text NOT NULL,
    created_at         timestamptz NOT NULL,
    title              text NOT NULL,
    body_markdown      text NOT NULL,
    excerpt            text GENERATED ALWAYS AS (left(body_markdown, 200)) STORED,
    title_words        tsvector NOT NULL,
    words              tsvector NOT NULL,
    updated_at         timestamptz NOT NULL,
    status             text NOT NULL DEFAULT 'active',
    lesson_id          uuid,
    file_paths         jsonb NOT NULL,
    operations         jsonb NOT NULL,
    languages          jsonb NOT NULL,
    code_patterns      jsonb NOT NULL,
    project_attributes jsonb NOT NULL,
    always             boolean GENERATED ALWAYS AS (
        file_paths || operations || languages || code_patterns || project_attributes = '[]') STORED
);
CREATE INDEX rules_by_workspace ON rules (workspace_id, rule_id);
CREATE INDEX rules_by_project ON rules (project_id, rule_id);
CREATE INDEX rules_in_force ON rules (project_id, always, rule_id) WHERE status = 'active';
CREATE INDEX rules_by_title_word ON rules USING gin (title_words) WITH (gin_pending_list_limit = 256);
CREATE INDEX rules_by_word ON rules USING gin (words) WITH (gin_pending_list_limit = 256);
