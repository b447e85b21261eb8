// Package journal serves the pages of build sessions, decisions, the backlog, lessons, rules and usage.
package journal
