// Bench measures message cycles a second and idle latency against the real
// postmq program, and fails unless every message arrives once, exactly as sent.
// docs/performance.md gives the method.
//
// It is a module of its own, so that the clients of other queues stay out of
// PostMQ's go.mod. To measure another queue, implement system and client, and
// add it to knownSystems.
package main
