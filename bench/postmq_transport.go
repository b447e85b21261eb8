package main

import (
	"bytes"
	"fmt"
	"strconv"
)

type operation struct{ name, path string }

var (
	send       = operation{"send", "/v1/messages"}
	sendBatch  = operation{"send_batch", "/v1/messages/batch"}
	getPending = operation{"get_pending", "/v1/messages/get-pending"}
	ackBatch   = operation{"ack_batch", "/v1/messages/ack"}
)

// A transport is one way in to PostMQ.
type transport interface {
	// call returns bytes that hold the result's JSON, and are valid until the next call.
	call(op operation, input []byte) ([]byte, error)
	Close() error
}

type rest struct{ *conn }

func newREST(c *conn) (transport, error) { return rest{c}, nil }

func (r rest) call(op operation, input []byte) ([]byte, error) { return r.post(op.path, nil, input) }

const mcpRevision = "2025-11-25"

var mcpHeaders = []byte("Accept: application/json, text/event-stream\r\nMCP-Protocol-Version: " + mcpRevision + "\r\n")

// mcp is JSON-RPC over Streamable HTTP.
type mcp struct {
	*conn
	lastID  int64
	message []byte
}

func newMCP(c *conn) (transport, error) {
	for _, message := range []string{
		`{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"` + mcpRevision +
			`","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}`,
		`{"jsonrpc":"2.0","method":"notifications/initialized"}`,
	} {
		if _, err := c.post("/mcp", mcpHeaders, []byte(message)); err != nil {
			return nil, err
		}
	}
	return &mcp{conn: c}, nil
}

func (m *mcp) call(op operation, input []byte) ([]byte, error) {
	m.lastID++
	message := strconv.AppendInt(append(m.message[:0], `{"jsonrpc":"2.0","id":`...), m.lastID, 10)
	message = append(append(message, `,"method":"tools/call","params":{"name":"`...), op.name...)
	m.message = append(append(append(message, `","arguments":`...), input...), "}}"...)
	reply, err := m.post("/mcp", mcpHeaders, m.message)
	if err != nil {
		return nil, err
	}
	_, result, found := bytes.Cut(reply, []byte(`"structuredContent":`))
	if !found {
		return nil, fmt.Errorf("%s was refused: %s", op.name, reply)
	}
	return result, nil
}
