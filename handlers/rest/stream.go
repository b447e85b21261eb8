package rest

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"postmq/core"
)

// frameTimeout drops a listener that has stopped reading.
const frameTimeout = 30 * time.Second

// stream sends server-sent events until the stream ends or the caller leaves.
func (out *reply) stream(ctx context.Context, stream core.Stream) {
	defer stream.Close()
	w := out.ResponseWriter
	out.setRateHeaders()
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Accel-Buffering", "no") // Otherwise nginx holds frames back.

	control := http.NewResponseController(w)
	for control.Flush() == nil {
		// Over HTTP/2 a deadline ends even a stream that is only waiting.
		_ = control.SetWriteDeadline(time.Time{})
		event, ok := stream.Next(ctx)
		_ = control.SetWriteDeadline(time.Now().Add(frameTimeout))
		if !ok || writeFrame(w, event) != nil {
			return
		}
	}
}

func writeFrame(w io.Writer, event core.Event) (err error) {
	switch {
	case event.Name == "":
		_, err = io.WriteString(w, ": keep-alive\n\n")
	case event.ID == "":
		_, err = fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event.Name, []byte(event.Data))
	default:
		_, err = fmt.Fprintf(w, "event: %s\nid: %s\ndata: %s\n\n", event.Name, event.ID, []byte(event.Data))
	}
	return err
}
