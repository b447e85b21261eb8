package webtest

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"postmq/core"
)

// Response is the outcome of a call, in the same shape on every transport.
type Response struct {
	// Status and Header are HTTP's. A refused tool call has the status 200.
	Status int
	Header http.Header
	// Failed is true for a status of 400 or more, and for a refused tool call.
	Failed bool
	// Code is the refusal's code, such as POSTMQ_NOT_FOUND, or "".
	Code string
	Body json.RawMessage

	t testing.TB
}

func newResponse(t testing.TB, response *http.Response, body []byte) Response {
	r := Response{Status: response.StatusCode, Header: response.Header, Failed: response.StatusCode >= 400, t: t}
	r.setBody(body)
	return r
}

func (r *Response) setBody(body []byte) {
	r.Body = body
	r.Code = textOf(r.Find("error.code"))
}

// OK fails the test if the call was refused.
func (r Response) OK() Response {
	r.t.Helper()
	if r.Failed {
		r.t.Fatalf("refused with status %d: %s", r.Status, r.Body)
	}
	return r
}

// Refused fails the test unless the call was refused with this code: under the
// code's own status, or as a tool's result.
func (r Response) Refused(code core.Code) Response {
	r.t.Helper()
	if !r.Failed || r.Code != code.Name || r.Status != code.Status && r.Status != http.StatusOK {
		r.t.Fatalf("want %d %s, got status %d: %s", code.Status, code.Name, r.Status, r.Body)
	}
	return r
}

// HasStatus fails the test unless this is the HTTP status.
func (r Response) HasStatus(status int) Response {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("want status %d, got %d: %s", status, r.Status, r.Body)
	}
	return r
}

// Has fails the test unless the value at the path encodes as want does.
func (r Response) Has(path string, want any) Response {
	r.t.Helper()
	encoded, err := core.Marshal(want)
	check(r.t, err)
	if got := r.JSON(path); string(got) != string(encoded) {
		r.t.Fatalf("%s is %s, want %s, in %s", path, got, encoded, r.Body)
	}
	return r
}

// HasHeader fails the test unless the header has this value; "" means absent.
func (r Response) HasHeader(name, want string) Response {
	r.t.Helper()
	if got := r.Header.Get(name); got != want {
		r.t.Fatalf("%s is %q, want %q, with status %d: %s", name, got, want, r.Status, r.Body)
	}
	return r
}

// Find returns the JSON at a path such as "messages.0.payload", or nil.
func (r Response) Find(path string) json.RawMessage {
	value := r.Body
	for step := range strings.SplitSeq(path, ".") {
		var fields map[string]json.RawMessage
		var items []json.RawMessage
		if json.Unmarshal(value, &fields) == nil {
			value = fields[step]
		} else if i, err := strconv.Atoi(step); err == nil && json.Unmarshal(value, &items) == nil && i < len(items) {
			value = items[i]
		} else {
			return nil
		}
	}
	return value
}

// JSON is Find for a value that must be there.
func (r Response) JSON(path string) json.RawMessage {
	r.t.Helper()
	value := r.Find(path)
	if value == nil {
		r.t.Fatalf("no %s, with status %d: %s", path, r.Status, r.Body)
	}
	return value
}

// String returns the string at a path; null is "".
func (r Response) String(path string) string {
	r.t.Helper()
	return Get[string](r, path)
}

// Int returns the number at a path.
func (r Response) Int(path string) int {
	r.t.Helper()
	return Get[int](r, path)
}

// Items returns each item of the array at a path, as a body of its own.
func (r Response) Items(path string) (items []Response) {
	r.t.Helper()
	for _, body := range Get[[]json.RawMessage](r, path) {
		item := r
		item.Body = body
		items = append(items, item)
	}
	return items
}

// Strings returns one field of each item of the array at a path.
func (r Response) Strings(path, field string) (values []string) {
	r.t.Helper()
	for _, item := range r.Items(path) {
		values = append(values, item.String(field))
	}
	return values
}

// Get decodes the value at a path, as a core.ID or a core.Time, for instance.
func Get[T any](r Response, path string) (value T) {
	r.t.Helper()
	if err := json.Unmarshal(r.JSON(path), &value); err != nil {
		r.t.Fatalf("read %s: %v, in %s", path, err, r.Body)
	}
	return value
}
