package cli

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"

	"postmq/core"
	"postmq/core/queue"
	"postmq/handlers/cli/client"
)

// The exit codes. Scripts switch on them, so none changes.
const (
	ExitFailure         = 1
	ExitUsage           = 2
	ExitUnauthenticated = 3
	ExitForbidden       = 4
	ExitNotFound        = 5
	ExitConflict        = 6
	ExitRateLimited     = 7
	ExitUnavailable     = 8
	ExitNoMail          = 9
	ExitInterrupted     = 130
)

// Usage is a mistake on the command line.
type Usage struct{ error }

var errNotHeld = errors.New("some messages were not acked, because their leases are not held")

// failureIn finds a failure that the server reports with status 200, but that should stop a script.
func failureIn(operation string, body core.JSON) error {
	var verdict queue.Validation
	var acks queue.AckResults
	switch {
	case operation == "validate" && json.Unmarshal(body, &verdict) == nil && !verdict.Valid:
		return Usage{errors.New("the payload does not match the template")}
	case operation == "ack_batch" && json.Unmarshal(body, &acks) == nil && len(acks.NotHeld) > 0:
		return errNotHeld
	}
	return nil
}

// ExitCode returns the code for a command's error.
func ExitCode(err error) int {
	if exit, ok := errors.AsType[Exit](err); ok {
		return exit.Code
	}
	if _, ok := errors.AsType[Usage](err); ok {
		return ExitUsage
	}
	if refusal, ok := errors.AsType[*client.Refusal](err); ok && refusal.Code == "" && !client.Passing(err) {
		return ExitFailure // A proxy's 404 says nothing about the record.
	}
	switch status := client.Status(err); {
	case errors.Is(err, errNoMail):
		return ExitNoMail
	case errors.Is(err, context.Canceled):
		return ExitInterrupted
	case status == http.StatusBadRequest, status == http.StatusRequestEntityTooLarge, status == http.StatusUnprocessableEntity:
		return ExitUsage
	case status == http.StatusUnauthorized:
		return ExitUnauthenticated
	case status == http.StatusForbidden:
		return ExitForbidden
	case status == http.StatusNotFound:
		return ExitNotFound
	case status == http.StatusConflict, errors.Is(err, errNotHeld):
		return ExitConflict
	case status == http.StatusTooManyRequests:
		return ExitRateLimited
	case client.Passing(err):
		return ExitUnavailable
	}
	return ExitFailure
}

// Explain returns an error's text with no secret in it, and nothing that a terminal would obey.
func Explain(err error) string {
	message := err.Error()
	if refusal, ok := errors.AsType[*core.Error](err); ok {
		message = refusal.Message
	} else if errors.Is(err, context.Canceled) {
		message = "interrupted"
	}
	lines := strings.Split(core.Redact(message), "\n")
	for i, line := range lines {
		lines[i] = Printable(line)
	}
	return strings.Join(lines, "\n")
}
