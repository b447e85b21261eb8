// Package postgres connects PostMQ to PostgreSQL: the pool, the migrations, the notification listener, and the
// embedded server that runs when no database URL is given.
//
// The embedded server keeps these files in the data directory:
//
//	postgres/       the socket, and the cluster in data/; all that PostgreSQL's account can reach
//	postgres.log    PostgreSQL's log, with one older part in postgres.log.1
//	serve.lock      held by the one `serve`
//	users.lock      shared by every process that uses the server; the last to leave stops it
//	control.lock    held while a process joins, leaves, starts or stops the server
//	running.lock    held by PostgreSQL's own processes, so it is free exactly when none is left
//
// The kernel releases a dead process's locks, so a crash leaves nothing to clean up by hand.
package postgres
