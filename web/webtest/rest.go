package webtest

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"postmq/core"
	"postmq/core/catalog"
)

var described = sync.OnceValue(func() map[string]core.Description {
	byName := map[string]core.Description{}
	for _, op := range catalog.Declared() {
		byName[op.Describe().Name] = op.Describe()
	}
	return byName
})

type restClient struct {
	Endpoint
	credential string
}

// Call puts each argument where the operation's route wants it: in the path, a
// header, the query or the body.
func (c restClient) Call(operation string, args Args) Response {
	c.t.Helper()
	d := described()[operation]
	if d.Route == "" {
		c.t.Fatalf("%s has no REST route", operation)
	}
	request := Request{Method: d.Method(), Path: d.Path(), Credential: c.credential, Header: http.Header{}}
	rest := Args{}
	maps.Copy(rest, args)
	for _, field := range core.FieldsOf(d.In) {
		value, given := rest[field.Name]
		switch {
		case d.InPath(field.Name) && !given:
			c.t.Fatalf("%s needs %s for its path", operation, field.Name)
		case d.InPath(field.Name):
			request.Path = strings.Replace(request.Path, "{"+field.Name+"}", url.PathEscape(textOf(c.encode(value))), 1)
		case given && field.Header != "":
			request.Header.Set(field.Header, textOf(c.encode(value)))
		default:
			continue
		}
		delete(rest, field.Name)
	}
	if request.Method != http.MethodGet {
		request.Body = string(c.encode(rest))
	} else if len(rest) > 0 {
		request.Path += "?" + c.query(rest).Encode()
	}
	return c.Do(request)
}

func (e Endpoint) query(args Args) url.Values {
	query := url.Values{}
	for name, value := range args {
		var items []json.RawMessage
		if encoded := e.encode(value); json.Unmarshal(encoded, &items) != nil {
			items = []json.RawMessage{encoded}
		}
		for _, item := range items {
			query.Add(name, textOf(item))
		}
	}
	return query
}

// encode leaves the escapes and numbers of a json.RawMessage as they are.
func (e Endpoint) encode(value any) json.RawMessage {
	e.t.Helper()
	encoded, err := core.Marshal(value)
	check(e.t, err)
	return encoded
}

// textOf returns a JSON string's text, "" for null, and any other value as it is.
func textOf(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}
