package rest

import (
	"net/http"

	"postmq/core"
	"postmq/handlers/wire"
)

type handler struct {
	core   *core.Core
	people *wire.People
	mux    *http.ServeMux
	// open holds the routes that anyone may call. None has a path parameter.
	open map[routeKey]bool
}

type routeKey struct{ method, path string }

// New serves every operation that has a route. Requests must have passed
// through [wire.WithRequest] and have clean paths, or the mux would redirect.
func New(c *core.Core, operations []core.Operation, people *wire.People) http.Handler {
	h := &handler{core: c, people: people, mux: http.NewServeMux(), open: map[routeKey]bool{}}
	resources := map[string]*resource{}
	for _, op := range operations {
		d := op.Describe()
		if d.Route == "" {
			continue
		}
		// Patterns name no method, so that GET /v1/messages/batch is a wrong
		// method and not a search for the message "batch".
		if resources[d.Path()] == nil {
			resources[d.Path()] = &resource{}
			h.mux.Handle(d.Path(), resources[d.Path()])
		}
		resources[d.Path()].add(newRoute(op))
		if d.Access.Anyone {
			h.open[routeKey{d.Method(), d.Path()}] = true
		}
	}
	h.mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) { w.(*reply).refuse(wire.NoSuchRoute) })
	return h
}

// ServeHTTP authenticates before it routes, because a 404 and a 405 carry the
// rate headers too.
func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	out := &reply{ResponseWriter: w, core: h.core, request: wire.RequestOf(r, core.ViaREST)}
	var err error
	if out.call, err = h.authenticate(r, out.request); err != nil {
		out.fail(r.Context(), err)
		return
	}
	h.mux.ServeHTTP(out, r)
}

// authenticate returns a Call beside the error for a caller who is frozen. A
// bearer always wins over a cookie, so a bad one never falls back to a person.
func (h *handler) authenticate(r *http.Request, request core.Request) (*core.Call, error) {
	if h.open[routeKey{r.Method, r.URL.Path}] {
		return h.core.AnonymousCall(request)
	}
	if r.Header["Authorization"] != nil || !h.people.HasCookie(r) {
		return h.core.Authenticate(r.Context(), request, wire.Bearer(r))
	}
	if err := h.people.CheckOrigin(r); err != nil {
		return nil, err
	}
	signedIn, err := h.people.Resume(r, request)
	if err != nil {
		return nil, err
	}
	return signedIn.Call, nil
}
