// Package webhook tells other services what happens in a workspace.
//
// Whatever makes a change writes its event to the outbox in the same transaction
// (see [core.Tx.Emit]). This package keeps the endpoints, and signs and delivers
// what the outbox holds, at least once. One instance at a time is an endpoint's
// courier, and serves it apart from all others.
package webhook
