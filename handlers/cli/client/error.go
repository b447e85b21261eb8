package client

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"postmq/core"
	"postmq/core/oauth"
)

// Refusal is an answer that is not a success.
type Refusal struct {
	Status int
	// Code is PostMQ's or OAuth's. It is "" when something else answered, such as a proxy.
	Code, Message string
	Details       core.Details
	RequestID     string
	RetryAfter    time.Duration
	Body          []byte
}

func newRefusal(response *http.Response, body []byte) *Refusal {
	r := &Refusal{Status: response.StatusCode, Body: body}
	after := response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(after, 10, 31); err == nil {
		r.RetryAfter = time.Duration(seconds) * time.Second
	} else if at, err := http.ParseTime(after); err == nil {
		r.RetryAfter = max(0, time.Until(at))
	}

	var ours struct {
		Error struct {
			Code    string    `json:"code"`
			Message string    `json:"message"`
			Details core.JSON `json:"details"`
		} `json:"error"`
		RequestID string `json:"request_id"`
	}
	var standard oauth.Error
	switch {
	case r.Status/100 == 3:
		r.Message = fmt.Sprintf("The server redirects to %s, and a credential never follows. Set POSTMQ_API_URL to the server's own URL.",
			core.Quote(response.Header.Get("Location")))
	case json.Unmarshal(body, &ours) == nil && ours.Error.Code != "":
		r.Code, r.Message, r.RequestID = ours.Error.Code, ours.Error.Message, ours.RequestID
		_ = json.Unmarshal(ours.Error.Details, &r.Details) // A denied claim's reason is an object, and the refusal stands without it.
	case json.Unmarshal(body, &standard) == nil && standard.Code != "":
		r.Code, r.Message = string(standard.Code), standard.Description
	default:
		r.Message = fmt.Sprintf("The answer was %s, and not PostMQ's. Check POSTMQ_API_URL and any proxy.", response.Status)
	}
	return r
}

func (r *Refusal) Error() string {
	var text strings.Builder
	if r.Code != "" {
		text.WriteString(r.Code + ": ")
	}
	text.WriteString(r.Message)
	if r.RetryAfter > 0 {
		fmt.Fprintf(&text, " Retry in %s.", r.RetryAfter.Round(time.Second))
	}
	if r.Status >= http.StatusInternalServerError && r.RequestID != "" {
		fmt.Fprintf(&text, " (request_id %s)", r.RequestID)
	}
	for _, problem := range r.Details.Errors {
		fmt.Fprintf(&text, "\n  %q: %s", problem.Path, problem.Message)
	}
	return text.String()
}

// Unreachable is a request that got no answer.
type Unreachable struct {
	URL   string
	Cause error
}

func (u *Unreachable) Error() string { return fmt.Sprintf("no answer from %s: %v", u.URL, u.Cause) }

// neverSent reports whether a request failed before it had a connection.
func neverSent(err error) bool {
	lost, ok := errors.AsType[*Unreachable](err)
	if !ok {
		return false
	}
	op, ok := errors.AsType[*net.OpError](lost.Cause)
	return ok && op.Op == "dial"
}

// SignedOut says why there is no credential to present.
type SignedOut string

func (s SignedOut) Error() string { return string(s) }

// Status returns the HTTP status that an error amounts to, or 0. Having no
// credential counts as 401, and getting no answer as 503.
func Status(err error) int {
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		return refusal.Status
	}
	if _, ok := errors.AsType[SignedOut](err); ok {
		return http.StatusUnauthorized
	}
	if _, ok := errors.AsType[*Unreachable](err); ok {
		return http.StatusServiceUnavailable
	}
	return 0
}

// Passing reports whether the cause of an error may go away by itself.
func Passing(err error) bool {
	status := Status(err)
	return status == http.StatusTooManyRequests || status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout
}

// InDoubt reports whether a request that failed may have been carried out all the same.
func InDoubt(err error) bool { return Status(err) >= http.StatusInternalServerError && !neverSent(err) }
