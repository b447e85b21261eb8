package rest

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"postmq/core"
	"postmq/handlers/wire"
)

// resource is the routes that share a path.
type resource struct {
	byMethod map[string]*route
	allow    string
}

func (res *resource) add(rt *route) {
	if res.byMethod == nil {
		res.byMethod = map[string]*route{}
	}
	res.byMethod[rt.Method()] = rt
	// A stream opened by HEAD would hold one of the caller's few places for nothing.
	if rt.Method() == http.MethodGet && !rt.Streams() {
		res.byMethod[http.MethodHead] = rt
	}
	res.allow = strings.Join(slices.Sorted(maps.Keys(res.byMethod)), ", ")
}

func (res *resource) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	out := w.(*reply)
	if rt := res.byMethod[r.Method]; rt != nil {
		rt.serve(out, r)
		return
	}
	out.refuse(wire.WrongMethod(w, res.allow))
}

// route is one operation, with the places that its fields come from.
type route struct {
	core.Description
	op       core.Operation
	inPath   []string
	inHeader []headerField
}

type headerField struct{ field, header string }

func newRoute(op core.Operation) *route {
	rt := &route{Description: op.Describe(), op: op}
	for _, field := range core.FieldsOf(rt.In) {
		switch {
		case rt.InPath(field.Name):
			rt.inPath = append(rt.inPath, field.Name)
		case field.Header != "":
			rt.inHeader = append(rt.inHeader, headerField{field.Name, http.CanonicalHeaderKey(field.Header)})
		}
	}
	return rt
}

var errNeedsBearer = core.Unauthenticated.Errorf("This route takes a credential, not a dashboard sign-in. Send Authorization: Bearer pmq_…")

func (rt *route) serve(out *reply, r *http.Request) {
	if out.call.Person != nil && !rt.TakesCookie() {
		out.refuse(errNeedsBearer)
		return
	}
	result, refusal := rt.op.Invoke(r.Context(), out.call, func() (core.Input, error) { return rt.input(r) })
	if refusal != nil {
		out.refuse(refusal)
		return
	}
	if stream, ok := result.(core.Stream); ok {
		out.stream(r.Context(), stream)
		return
	}
	status := http.StatusOK
	if replayable, ok := result.(core.Replayable); rt.Creates && (!ok || !replayable.IsReplay()) {
		status = http.StatusCreated
	}
	out.succeed(r.Context(), status, result)
}

func (rt *route) input(r *http.Request) (input core.Input, err error) {
	for _, name := range rt.inPath {
		input.Params = append(input.Params, core.Param{Name: name, Value: r.PathValue(name)})
	}
	for _, h := range rt.inHeader {
		for _, value := range r.Header[h.header] {
			input.Params = append(input.Params, core.Param{Name: h.field, Value: value})
		}
	}
	if r.URL.RawQuery != "" {
		query, err := url.ParseQuery(r.URL.RawQuery)
		if err != nil {
			return input, core.Malformed("query", "is not valid; percent-encode every %% and ; in it")
		}
		for _, name := range slices.Sorted(maps.Keys(query)) {
			for _, value := range query[name] {
				input.Params = append(input.Params, core.Param{Name: name, Value: value})
			}
		}
	}
	input.Body, err = wire.Body(r)
	return input, err
}
