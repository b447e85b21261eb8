package mcp

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"postmq/core"
)

// hostedClients send their own Origin with a user's calls.
var hostedClients = []string{"https://claude.ai", "https://claude.com", "https://chatgpt.com"}

// checkSite keeps a web page from reaching the endpoint through its visitor's
// browser. DNS rebinding needs a name that the page's owner controls, so an
// address, localhost and the public name are safe on any port.
func (h *handler) checkSite(r *http.Request) error {
	host := (&url.URL{Host: r.Host}).Hostname()
	if !strings.EqualFold(host, h.public.Hostname()) && !isLoopback(host) {
		if _, err := netip.ParseAddr(host); err != nil {
			return core.Forbidden.Errorf("This server does not answer to the host %s. Use its public URL, or have the operator set --public-url.", core.Quote(host))
		}
	}
	if origin := strings.ToLower(r.Header.Get("Origin")); origin != "" && !slices.Contains(h.origins, origin) {
		u, err := url.Parse(origin)
		if err != nil || !isLoopback(u.Hostname()) && (u.Scheme != h.public.Scheme || !strings.EqualFold(u.Host, h.public.Host)) {
			return core.Forbidden.Errorf("Pages from %s may not call this server. The operator can allow them with --mcp-origins.", core.Quote(origin))
		}
	}
	return nil
}

func isLoopback(host string) bool {
	if strings.EqualFold(host, "localhost") {
		return true
	}
	addr, err := netip.ParseAddr(host)
	return err == nil && addr.IsLoopback()
}
