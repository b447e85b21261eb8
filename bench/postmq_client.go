package main

import (
	"bytes"
	"fmt"
	"strconv"
)

// postmqClient runs the documented worker loop: each get_pending carries the
// acks of the one before. It scans replies for the fields it needs, which is
// sound because its own payloads contain none of their names.
type postmqClient struct {
	transport
	messageHead string
	body        []byte
	// receipts holds the JSON of what is leased and not yet acked, and held counts it.
	receipts []byte
	held     int
}

func (c *postmqClient) Send(ids []messageID) error {
	op := send
	c.body = c.body[:0]
	if len(ids) > 1 {
		op, c.body = sendBatch, append(c.body, `{"messages":[`...)
	}
	for i, id := range ids {
		if i > 0 {
			c.body = append(c.body, ',')
		}
		c.body = id.appendPayload(append(c.body, c.messageHead...))
		c.body = append(id.appendKey(append(c.body, `,"idempotency_key":"`...)), `"}`...)
	}
	if op == sendBatch {
		c.body = append(c.body, "]}"...)
	}
	result, err := c.call(op, c.body)
	if err == nil && bytes.Count(result, []byte(`"replayed":false`)) != len(ids) {
		err = fmt.Errorf("%s did not store %d new messages: %s", op.name, len(ids), result)
	}
	return err
}

func (c *postmqClient) Receive(limit int, take func([]byte) error) error {
	c.body = strconv.AppendInt(append(c.body[:0], `{"wait":1,"max_messages":`...), int64(limit), 10)
	c.body = append(c.body, ',')
	result, err := c.callWithAcks(getPending)
	if err != nil {
		return err
	}
	for {
		var message, lease []byte
		if message, result = field(result, `"message_id":"`, '"'); message == nil {
			return nil
		}
		lease, result = field(result, `"lease_id":"`, '"')
		_, result, _ = bytes.Cut(result, []byte(`"payload":`))
		if err := take(result[:bytes.IndexByte(result, '}')+1]); err != nil {
			return err
		}
		c.hold(message, lease)
	}
}

func (c *postmqClient) hold(message, lease []byte) {
	if c.held++; c.held > 1 {
		c.receipts = append(c.receipts, ',')
	}
	c.receipts = append(append(c.receipts, `{"message_id":"`...), message...)
	c.receipts = append(append(append(c.receipts, `","lease_id":"`...), lease...), `"}`...)
}

func (c *postmqClient) Flush() error {
	if c.held == 0 {
		return nil
	}
	c.body = append(c.body[:0], '{')
	_, err := c.callWithAcks(ackBatch)
	return err
}

// callWithAcks ends the body with the receipts, and checks that the server settled them all.
func (c *postmqClient) callWithAcks(op operation) ([]byte, error) {
	c.body = append(append(append(c.body, `"ack":[`...), c.receipts...), "]}"...)
	result, err := c.call(op, c.body)
	if err != nil {
		return nil, err
	}
	acked, _ := field(result, `"acked":[`, ']')
	if count := bytes.Count(acked, []byte(`"`)) / 2; count != c.held {
		return nil, fmt.Errorf("%s acked %d of %d messages", op.name, count, c.held)
	}
	c.receipts, c.held = c.receipts[:0], 0
	return result, nil
}

// field returns what lies between the first opening and the next closing, or
// nil if there is no opening, and what follows.
func field(data []byte, opening string, closing byte) (value, rest []byte) {
	_, rest, _ = bytes.Cut(data, []byte(opening))
	value, rest, _ = bytes.Cut(rest, []byte{closing})
	return value, rest
}
