package web_test

import (
	"maps"

	"postmq/core"
	"postmq/web/webtest"
)

// Every journal record shows its project, so the suite sees a leak as the stage's project id.

func journalList(record func(*stage) webtest.Args) contract { return contract{args: unnamed(record)} }

func journalSearch(record func(*stage) webtest.Args) contract {
	return contract{args: func(st *stage) webtest.Args {
		record(st)
		return webtest.Args{"search": "marmot"}
	}}
}

func journalRead(args func(*stage) webtest.Args) contract {
	return contract{args: args, otherWorkspace: core.NotFound, otherProject: core.NotFound}
}

func journalChange(args func(*stage) webtest.Args) contract {
	return settling(core.ScopeWriteSessionState, args)
}

func journalCreate(fields webtest.Args) contract {
	c := journalChange(func(st *stage) webtest.Args { return st.atHome(fields) })
	c.otherProject = core.Forbidden
	return c
}

func (st *stage) atHome(fields webtest.Args) webtest.Args {
	args := maps.Clone(fields)
	args["project_id"] = st.project
	return args
}

func (st *stage) journalled(operation, thing string, fields webtest.Args) webtest.Args {
	return webtest.Args{thing + "_id": st.agent.REST().Call(operation, st.atHome(fields)).OK().String(thing + "." + thing + "_id")}
}

func (st *stage) buildSession() webtest.Args {
	return st.journalled("start_build_session", "build_session", webtest.Args{"computer": "desk", "branch": "main"})
}

func (st *stage) usageByProject() webtest.Args {
	st.agent.REST().Call("record_build_session_usage", plusArgs((*stage).buildSession, "client_session_id", "one")(st)).OK()
	return webtest.Args{"group_by": "project"}
}

func (st *stage) decision() webtest.Args {
	return st.journalled("append_decision_log", "decision", webtest.Args{"title": "marmot"})
}

func (st *stage) backlogItem() webtest.Args {
	return st.journalled("file_backlog_item", "backlog_item", webtest.Args{"title": "marmot"})
}

func (st *stage) lesson() webtest.Args {
	return st.journalled("record_lesson", "lesson", webtest.Args{"title": "marmot"})
}

func (st *stage) rule() webtest.Args {
	return st.journalled("create_rule", "rule", webtest.Args{"title": "marmot"})
}
