package stdio

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"golang.org/x/sync/errgroup"

	"postmq/core"
	"postmq/handlers/cli/client"
)

// maxInFlight bounds memory and connections. Beyond it, input waits.
const maxInFlight = 256

type forwarder struct {
	client *client.Client
	// version is the revision that initialize agreed on. Only the reading loop uses it.
	version string

	mu       sync.Mutex
	inFlight map[string]context.CancelFunc

	writing sync.Mutex
	out     io.Writer
}

// Forward serves until the input or ctx ends, or the credential is refused for good.
func Forward(ctx context.Context, c *client.Client, in io.Reader, out io.Writer) error {
	f := &forwarder{client: c, out: out, inFlight: map[string]context.CancelFunc{}}
	calls, ctx := errgroup.WithContext(ctx)
	calls.SetLimit(maxInFlight)
	// When the input ends, other calls finish. A long poll would lease mail to nobody.
	polling, stopPolling := context.WithCancel(ctx)
	defer stopPolling()

	lines := make(chan []byte)
	go readLines(ctx, in, lines)
	for {
		var line []byte
		select {
		case line = <-lines:
		case <-ctx.Done():
		}
		if line == nil {
			stopPolling()
			return calls.Wait()
		}
		var err error
		switch m := peek(line); {
		case len(line) > core.MaxRequestBytes:
			err = answer(f, newFailure(idOfPrefix(line), jsonrpc.CodeInvalidRequest, core.ErrRequestTooLarge))
		case !core.JSON(line).IsValid(asSent):
			err = answer(f, newFailure(nil, jsonrpc.CodeParseError, errors.New("the line is not one JSON value")))
		case m.Method == "notifications/cancelled":
			// The server keeps no session, so hanging up is what cancels a call.
			f.cancel(m.Params.RequestID)
		case m.Method == "initialize":
			// What follows needs the revision that this agrees on.
			err = f.forward(ctx, m, m.request(line, ""))
		case m.isLongPoll():
			calls.Go(f.cancellable(polling, m, line))
		default:
			calls.Go(f.cancellable(ctx, m, line))
		}
		if err != nil {
			calls.Go(func() error { return err })
			return calls.Wait()
		}
	}
}

// readLines sends each line that is not blank. One that is too long is cut, a little past the limit.
func readLines(ctx context.Context, in io.Reader, lines chan<- []byte) {
	defer close(lines)
	reader := bufio.NewReader(in)
	var line []byte
	for {
		part, more, err := reader.ReadLine()
		if err != nil {
			return
		}
		if len(line) <= 2*core.MaxRequestBytes {
			line = append(line, part...)
		}
		if more {
			continue
		}
		if line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\uFEFF"))); len(line) > 0 {
			select {
			case lines <- line:
			case <-ctx.Done():
				return
			}
		}
		line = nil
	}
}

// idOfPrefix finds the id of a message that may have been cut short.
func idOfPrefix(line []byte) core.JSON {
	var m struct {
		ID core.JSON `json:"id"`
	}
	_ = json.Unmarshal(line, &m, asSent) // It keeps what it read before the cut.
	return m.ID
}

// cancellable registers a call at once, so that a cancellation on the next line finds it.
func (f *forwarder) cancellable(ctx context.Context, m message, line []byte) func() error {
	request := m.request(line, f.version)
	if !m.wantsAnswer() {
		return func() error { return f.forward(ctx, m, request) }
	}
	ctx, cancel := context.WithCancel(ctx)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.inFlight[string(m.ID)] = cancel
	return func() error {
		defer func() {
			f.mu.Lock()
			defer f.mu.Unlock()
			cancel()
			delete(f.inFlight, string(m.ID))
		}()
		return f.forward(ctx, m, request)
	}
}

func (f *forwarder) cancel(id core.JSON) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if cancel := f.inFlight[string(id)]; cancel != nil {
		cancel()
	}
}

// forward returns an error only if the session cannot go on.
func (f *forwarder) forward(ctx context.Context, m message, request client.Request) error {
	err := f.exchange(ctx, m, request)
	if err == nil || ctx.Err() != nil {
		return nil
	}
	if refusal, ok := errors.AsType[*client.Refusal](err); ok && peek(refusal.Body).JSONRPC != "" {
		return f.relay(refusal.Body)
	}
	failed := f.fail(m, request.Body, err)
	if client.Status(err) == http.StatusUnauthorized {
		return err
	}
	return failed
}

func (f *forwarder) exchange(ctx context.Context, m message, request client.Request) error {
	response, err := f.client.Open(ctx, request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if client.IsEventStream(response) {
		for event, err := range client.Events(response.Body) {
			if err == nil && len(event.Data) > 0 {
				err = f.relay(event.Data)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	body, err := f.client.Read(ctx, response)
	if err != nil || len(body) == 0 && !m.wantsAnswer() {
		return err
	}
	if m.Method == "initialize" {
		f.version = peek(body).Result.Version
	}
	return f.relay(body)
}

// fail answers each request on a line with the error.
func (f *forwarder) fail(m message, line core.JSON, cause error) error {
	if line.Kind() != '[' {
		if m.ID == nil && m.Method != "" {
			return nil
		}
		return answer(f, newFailure(m.ID, jsonrpc.CodeInternalError, cause))
	}
	var batch []core.JSON
	var failures []failure
	_ = json.Unmarshal(line, &batch, asSent) // It is a valid array.
	for _, item := range batch {
		if m := peek(item); m.wantsAnswer() {
			failures = append(failures, newFailure(m.ID, jsonrpc.CodeInternalError, cause))
		}
	}
	if failures == nil {
		return nil
	}
	return answer(f, failures)
}

func answer[T failure | []failure](f *forwarder, failed T) error {
	encoded, err := json.Marshal(failed, asSent)
	if err != nil {
		return err
	}
	return f.relay(encoded)
}

// relay writes one message on one line. Nothing but JSON gets through.
func (f *forwarder) relay(line core.JSON) error {
	if line.Compact(asSent) != nil {
		return errors.New("the answer is not MCP; check POSTMQ_API_URL")
	}
	f.writing.Lock()
	defer f.writing.Unlock()
	_, err := f.out.Write(append(line, '\n'))
	return err
}
