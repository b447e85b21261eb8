package oauth

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"postmq/core"
	"postmq/core/oauth"
	"postmq/handlers/wire"
)

type handler struct {
	core  *core.Core
	oauth *oauth.OAuth
}

// Add adds the endpoints to a mux. Any site's scripts may call them, since none reads a cookie.
func Add(mux *http.ServeMux, c *core.Core, o *oauth.OAuth) {
	h := &handler{c, o}
	for _, suffix := range []string{"", "/mcp"} {
		mux.Handle("/.well-known/oauth-protected-resource"+suffix, endpoint(h, http.MethodGet, http.StatusOK, h.resourceMetadata))
	}
	mux.Handle("/.well-known/oauth-authorization-server", endpoint(h, http.MethodGet, http.StatusOK, h.serverMetadata))
	mux.Handle("/oauth/register", endpoint(h, http.MethodPost, http.StatusCreated, h.register))
	mux.Handle("/oauth/token", endpoint(h, http.MethodPost, http.StatusOK, withForm(o.Token)))
	mux.Handle("/oauth/device_authorization", endpoint(h, http.MethodPost, http.StatusOK, withForm(o.AuthorizeDevice)))
	mux.Handle("/oauth/revoke", endpoint(h, http.MethodPost, http.StatusOK, withForm(h.revoke)))
}

func endpoint[Out any](h *handler, method string, status int, answer func(*http.Request, core.Request) (Out, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if wire.AllowOrigin(w, r, "*", method) {
			return
		}
		if r.Method != method && (r.Method != http.MethodHead || method != http.MethodGet) {
			w.Header().Set("Allow", method)
			reply(w, http.StatusMethodNotAllowed, oauth.InvalidRequest.Errorf("Use %s.", method))
			return
		}
		request := wire.RequestOf(r, core.ViaREST)
		r.Body = http.MaxBytesReader(w, r.Body, oauth.MaxMetadataBytes)
		out, err := answer(r, request)
		if err != nil {
			h.refuse(w, r, request, err)
			return
		}
		reply(w, status, out)
	})
}

func reply[Out any](w http.ResponseWriter, status int, out Out) {
	body, err := core.Marshal(out)
	if err != nil {
		panic(err) // Every string in it is valid UTF-8.
	}
	w.Header().Set("Pragma", "no-cache")
	wire.JSON(w, status, body)
}

// refuse answers in OAuth's error shape, whatever went wrong.
func (h *handler) refuse(w http.ResponseWriter, r *http.Request, request core.Request, err error) {
	if refusal, ok := errors.AsType[*oauth.Error](err); ok {
		status := http.StatusBadRequest
		if refusal.Code == oauth.InvalidClient {
			status = http.StatusUnauthorized
			wire.Challenge(w, `Basic realm="postmq"`)
		}
		reply(w, status, refusal)
		return
	}
	refusal := h.core.Refusal(r.Context(), request.RequestID, err)
	if refusal.RetryAfter == 0 {
		reply(w, http.StatusInternalServerError, oauth.ServerError.Errorf("The server failed on request %s.", request.RequestID))
		return
	}
	w.Header().Set("Retry-After", strconv.Itoa(refusal.RetryAfter))
	reply(w, refusal.Code.Status, oauth.Error{Code: oauth.TemporarilyUnavailable})
}

func (h *handler) register(r *http.Request, request core.Request) (oauth.Registration, error) {
	return h.oauth.Register(r.Context(), request, func() ([]byte, error) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return nil, oauth.InvalidClientMetadata.Errorf("The body is cut short, or larger than %d bytes.", oauth.MaxMetadataBytes)
		}
		return body, nil
	})
}

func (h *handler) revoke(ctx context.Context, request core.Request, proof oauth.ClientProof, form url.Values) (core.None, error) {
	return core.None{}, h.oauth.Revoke(ctx, request, proof, form.Get("token"))
}

// withForm reads a form and its client. The query is ignored, since a secret must not travel in a URL.
func withForm[Out any](answer func(context.Context, core.Request, oauth.ClientProof, url.Values) (Out, error)) func(*http.Request, core.Request) (Out, error) {
	return func(r *http.Request, request core.Request) (none Out, err error) {
		if r.ParseForm() != nil {
			return none, oauth.InvalidRequest.Errorf("The body must be a small, valid form.")
		}
		proof := oauth.ClientProof{ID: r.PostForm.Get("client_id"), Secret: r.PostForm.Get("client_secret")}
		if user, password, ok := r.BasicAuth(); ok {
			// RFC 6749 form-encodes both. What does not decode matches no client.
			id, _ := url.QueryUnescape(user)
			secret, _ := url.QueryUnescape(password)
			if proof.ID != "" && proof.ID != id {
				return none, oauth.InvalidRequest.Errorf("The header and the form name different clients.")
			}
			proof = oauth.ClientProof{ID: id, Secret: cmp.Or(secret, proof.Secret)}
		}
		return answer(r.Context(), request, proof, r.PostForm)
	}
}
