package client

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"

	"postmq/core"
)

// KeyHeader carries an idempotency key.
const KeyHeader = "Idempotency-Key"

// Fields is an operation's input: the JSON of each field that is given.
type Fields map[string]core.JSON

// Call runs an operation on the server. Only op's declaration is used, so its
// feature need not be open. A field of in that has its zero value is left out.
func Call[In, Out any](ctx context.Context, c *Client, op core.Op[In, Out], in In) (out Out, err error) {
	encoded, err := json.Marshal(in, json.OmitZeroStructFields(true), jsontext.PreserveRawStrings(true))
	if err != nil {
		return out, err
	}
	var fields Fields
	if err := json.Unmarshal(encoded, &fields); err != nil {
		return out, err
	}
	request, err := NewRequest(core.Declare(op).Describe(), fields)
	if err != nil {
		return out, err
	}
	body, err := c.Do(ctx, request)
	if err != nil {
		return out, err
	}
	return out, json.Unmarshal(body, &out, jsontext.AllowDuplicateNames(true))
}

// NewRequest puts each field where the operation's route takes it. It makes up
// an idempotency key if the operation takes one and none is given.
func NewRequest(d core.Description, fields Fields) (Request, error) {
	r := Request{Method: d.Method(), Path: d.Path(), Header: http.Header{}, Repeatable: d.Method() == http.MethodGet}
	query, body := url.Values{}, Fields{}
	for _, field := range core.FieldsOf(d.In) {
		value, given := fields[field.Name]
		switch {
		case d.InPath(field.Name):
			segment := strings.TrimSpace(text(value))
			if strings.Trim(segment, ".") == "" {
				return r, fmt.Errorf("%s is required", field.Name)
			}
			r.Path = strings.Replace(r.Path, "{"+field.Name+"}", url.PathEscape(segment), 1)
		case field.Header != "":
			header := strings.TrimSpace(text(value))
			if !httpguts.ValidHeaderFieldValue(header) {
				return r, fmt.Errorf("%s must be one line of text", field.Name)
			}
			if field.Header == KeyHeader {
				if r.Repeatable = true; header == "" {
					header = rand.Text()
				}
			}
			if header != "" {
				r.Header.Set(field.Header, header)
			}
		case !given:
		case r.Method != http.MethodGet:
			body[field.Name] = value
		default:
			var items []core.JSON
			if field.Kind != core.KindArray || json.Unmarshal(value, &items) != nil {
				items = []core.JSON{value}
			}
			for _, item := range items {
				query.Add(field.Name, text(item))
			}
		}
	}
	if len(query) > 0 {
		r.Path += "?" + query.Encode()
	}
	var err error
	if r.Method != http.MethodGet {
		r.Body, err = core.Marshal(body)
	}
	return r, err
}

// text returns what a JSON string holds, or any other value as it is written.
func text(value core.JSON) string {
	if unquoted, err := jsontext.AppendUnquote(nil, value); err == nil {
		return string(unquoted)
	}
	return string(value)
}
