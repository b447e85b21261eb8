package web_test

import (
	"testing"
	"time"

	"postmq/core"
	"postmq/web/webtest"
)

// loadedRecords is how many of each kind of journal record there are. Rules are fewer.
const (
	loadedRecords = 20_000
	loadedRules   = 1000
)

// loadJournal makes one record of each kind and copies it. It returns a word for each, followed by its id.
func (c crowd) loadJournal(b *testing.B, w *webtest.Workspace, now time.Time) (ids []string) {
	agent := w.Agent("builder", core.ScopeWriteSessionState).REST()
	const title, body = "Send uploads in chunks", "The proxy buffers **whole** bodies; see `upload/chunk.go`."
	for i, kind := range []struct {
		word, operation, name, table string
		copies                       int
		args                         webtest.Args
	}{
		{"SESSION", "start_build_session", "build_session", "build_sessions", loadedRecords, webtest.Args{"computer": "laptop", "branch": "main"}},
		{"DECISION", "append_decision_log", "decision", "decisions", loadedRecords, webtest.Args{"title": title, "body_markdown": body}},
		{"ITEM", "file_backlog_item", "backlog_item", "backlog_items", loadedRecords, webtest.Args{"title": title, "body_markdown": body}},
		{"LESSON", "record_lesson", "lesson", "lessons", loadedRecords, webtest.Args{"title": title, "body_markdown": body}},
		{"RULE", "create_rule", "rule", "rules", loadedRules, webtest.Args{"title": title, "file_paths": []string{"upload/**"}}},
	} {
		ids = append(ids, kind.word, agent.Call(kind.operation, kind.args).OK().String(kind.name+"."+kind.name+"_id"))
		// A generated column cannot be inserted.
		var columns string
		err := c.Core.DB.Get(&columns, `
			SELECT string_agg(attname, ', ') FROM pg_attribute
			WHERE attrelid = $1::regclass AND attnum > 0 AND attgenerated = '' AND NOT attisdropped`, kind.table)
		if err != nil {
			b.Fatal(err)
		}
		c.Exec(`
			INSERT INTO `+kind.table+` (`+columns+`)
			SELECT `+columns+` FROM (
				SELECT copy.*
				FROM `+kind.table+` t, generate_series(1, $2::int) n, jsonb_populate_record(t, jsonb_build_object(
					$3::text, loaded_id($4, n, $1), 'branch', 'branch-' || n)) copy
			) copies`, now, kind.copies, kind.name+"_id", 10+i)
	}
	c.Exec(`
		INSERT INTO build_session_usage (build_session_id, client_session_id, workspace_id, project_id, agent, models, input_tokens,
		                                 cache_write_5m_tokens, cache_write_1h_tokens, cache_read_tokens, output_tokens, turns, sidechain_turns, used_at)
		SELECT build_session_id, 'run', workspace_id, project_id, 'client-' || n % 4, ARRAY['model-' || n % 6], n, n, n, n, n, 40, 0,
		       $1::timestamptz - n % 90 * interval '1 day'
		FROM (SELECT *, row_number() OVER () AS n FROM build_sessions) numbered`, now)
	return ids
}
