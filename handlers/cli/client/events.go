package client

import (
	"bufio"
	"bytes"
	"io"
	"iter"
	"net/http"
	"strings"

	"postmq/core"
)

const maxEventBytes = core.MaxRequestBytes

// IsEventStream reports whether an answer is server-sent events.
func IsEventStream(response *http.Response) bool {
	return strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
}

// Events reads server-sent events whose lines end in LF or CRLF. A comment is
// yielded as an event with no name. An event that the end cuts off is dropped.
func Events(r io.Reader) iter.Seq2[core.Event, error] {
	return func(yield func(core.Event, error) bool) {
		lines := bufio.NewScanner(r)
		lines.Buffer(nil, maxEventBytes)
		var event core.Event
		for lines.Scan() {
			field, value, _ := bytes.Cut(lines.Bytes(), []byte(":"))
			value = bytes.TrimPrefix(value, []byte(" "))
			switch string(field) {
			case "event":
				event.Name = string(value)
			case "id":
				event.ID = string(value)
			case "data":
				if event.Data = append(append(event.Data, value...), '\n'); len(event.Data) > maxEventBytes {
					yield(core.Event{}, bufio.ErrTooLong)
					return
				}
			case "":
				var complete core.Event
				if len(lines.Bytes()) == 0 {
					if complete, event = event, (core.Event{}); complete.Data == nil {
						continue
					}
					if complete.Data = complete.Data[:len(complete.Data)-1]; complete.Name == "" {
						complete.Name = "message"
					}
				}
				if !yield(complete, nil) {
					return
				}
			}
		}
		if err := lines.Err(); err != nil {
			yield(core.Event{}, err)
		}
	}
}
