// Package journal keeps what agents remember of their work: build sessions and
// their token usage, decisions, the backlog, lessons and rules.
//
// Every record belongs to one project. Reads start from [Journal.within] or load,
// and writes go through create or change, so that the workspace, a credential's
// project binding and a project's archiving are each checked in one place.
package journal
