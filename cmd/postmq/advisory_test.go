//go:build unix

package main

import (
	"strings"
	"testing"

	"postmq/core/coretest"
	"postmq/web/webtest"
)

func TestOperatorPublishesAdvisoriesAndReadsNotices(t *testing.T) {
	t.Parallel()
	env := inDataDir(coretest.DataDir(t))
	server := env.serve(t)
	env.start(t, "", "admin", "advisory", "publish", "--title", "Old kit", "--fixed-in", "soon").exits(1, "fixed_in must be")
	_, row, _ := strings.Cut(env.run(t, "admin", "advisory", "publish", "--title", "Old kit"), "\n")
	id := strings.Fields(row)[0]
	env.run(t, "admin", "advisory", "revise", id, "--severity", "critical")
	env.run(t, "admin", "advisory", "end", id)
	if got := strings.Join(strings.Fields(env.run(t, "admin", "advisory", "list")), " "); !strings.HasSuffix(got, id+" 2 ended critical Old kit") {
		t.Errorf("got %q", got)
	}

	filed := server.as("").Call("file_notice", webtest.Args{"subject": "Spam\x1b[2J", "body": "one\rtwo\nthree"}).OK()
	if got := env.run(t, "admin", "notices"); !strings.Contains(got, `Spam\u001b[2J`) || !strings.Contains(got, "  | one\\u000dtwo\n  | three") {
		t.Errorf("got %q", got)
	}
	env.run(t, "admin", "notices", "dismiss", filed.String("notice_id"))
	env.start(t, "", "admin", "notices", "dismiss", "--from", "127.0.0.1").exits(1, "no waiting notice")
	server.stop()
}
