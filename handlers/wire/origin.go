package wire

import (
	"net/http"
	"net/url"

	"postmq/core/oauth"
)

// AllowOrigin lets scripts of an origin (or "*") call an endpoint, without
// cookies. It answers a preflight, and reports whether the request was one.
func AllowOrigin(w http.ResponseWriter, r *http.Request, origin, method string) bool {
	h := w.Header()
	h.Set("Access-Control-Allow-Origin", origin)
	if origin != "*" {
		h.Add("Vary", "Origin")
	}
	h.Set("Access-Control-Expose-Headers", "WWW-Authenticate, Retry-After, X-Request-Id")
	if r.Method != http.MethodOptions {
		return false
	}
	h.Set("Access-Control-Allow-Methods", method)
	h.Set("Access-Control-Allow-Headers",
		"Authorization, Content-Type, Accept, Last-Event-ID, MCP-Protocol-Version, Mcp-Method, Mcp-Name, Mcp-Session-Id")
	h.Set("Access-Control-Max-Age", "7200")
	w.WriteHeader(http.StatusNoContent)
	return true
}

// OwnOrigin returns this server's origin as the client spelled it, where that is
// one of its own names, and otherwise the public one.
func OwnOrigin(r *http.Request, o *oauth.OAuth) string {
	if asked := (&url.URL{Scheme: o.PublicURL.Scheme, Host: r.Host}); oauth.IsLoopback(asked.Hostname()) && o.IsOwnOrigin(asked) {
		return asked.String()
	}
	return o.Issuer()
}
