package wire

import (
	"net/http"
	"net/url"

	"postmq/core"
	"postmq/core/human"
)

// People recognises the signed-in person behind a browser's request.
type People struct {
	// Session carries the sign-in's token.
	Session Cookie

	human     *human.Human
	crossSite *http.CrossOriginProtection
}

const sessionCookie = "session"

// SessionCookieName returns the sign-in cookie's name, which differs behind TLS.
func SessionCookieName(secure bool) string { return cookieName(sessionCookie, secure) }

// NewPeople returns the one reader of the sign-in cookie, for pages and for REST.
func NewPeople(h *human.Human, key core.SecretKey, public *url.URL) (*People, error) {
	crossSite := http.NewCrossOriginProtection()
	// Behind a proxy that rewrites Host, our own pages would look foreign.
	err := crossSite.AddTrustedOrigin(public.Scheme + "://" + public.Host)
	return &People{Session: NewCookie(key, public, sessionCookie, human.SessionLifetime), human: h, crossSite: crossSite}, err
}

var errCrossSite = core.Forbidden.Errorf("This request came from another site, so it was refused. Open the dashboard and do it there.")

// CheckOrigin refuses a request that changes something on behalf of another site.
func (p *People) CheckOrigin(r *http.Request) error {
	if p.crossSite.Check(r) != nil {
		return errCrossSite
	}
	return nil
}

// HasCookie reports whether the request carries a sign-in cookie, good or not.
func (p *People) HasCookie(r *http.Request) bool { return len(r.CookiesNamed(p.Session.name)) > 0 }

// Resume returns who is signed in, or human.ErrSignedOut.
func (p *People) Resume(r *http.Request, request core.Request) (*human.SignedIn, error) {
	token := p.Session.Get(r)
	if token == "" {
		return nil, human.ErrSignedOut
	}
	return p.human.Resume(r.Context(), request, human.Token(token), !IsLiveRefresh(r))
}

// IsLiveRefresh reports whether the dashboard's script made the request, not the person.
func IsLiveRefresh(r *http.Request) bool { return r.Header.Get("X-Live-Refresh") != "" }
