package main

import "context"

const (
	clientCount = 64
	inboxCount  = 32
)

// inboxOf is the inbox that a client both sends to and receives from.
func inboxOf(client int) int { return client % inboxCount }

// A system is a running queue with inboxCount empty inboxes.
type system interface {
	// Connect opens the connection of one of the clientCount clients.
	Connect(ctx context.Context, number int) (client, error)
	// Close stops the system and deletes its data.
	Close() error
}

// A client works on its own inbox, from one goroutine.
type client interface {
	// Send stores the messages in one call, each under its id as an idempotency
	// key, and returns once the system has confirmed them.
	Send(ids []messageID) error
	// Receive acks what the previous Receive took, waits up to about a second
	// for mail, and passes at most limit payloads to take, which must not keep them.
	Receive(limit int, take func(payload []byte) error) error
	// Flush acks what the last Receive took.
	Flush() error
	Close() error
}

type startFunc func(context.Context) (system, error)

// knownSystems maps each name that --systems accepts to the way to start it.
func knownSystems(postmqPath string) map[string]startFunc {
	return map[string]startFunc{
		"postmq":     func(ctx context.Context) (system, error) { return startPostMQ(ctx, postmqPath, newREST) },
		"postmq-mcp": func(ctx context.Context) (system, error) { return startPostMQ(ctx, postmqPath, newMCP) },
	}
}
