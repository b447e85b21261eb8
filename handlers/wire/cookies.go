package wire

import (
	"net/http"
	"net/url"
	"time"

	"github.com/gorilla/sessions"

	"postmq/core"
)

// Cookie is one signed and encrypted cookie that holds one string.
type Cookie struct {
	name  string
	store *sessions.CookieStore
}

// NewCookie describes a cookie that scripts cannot read and other sites' posts do not carry.
func NewCookie(key core.SecretKey, public *url.URL, name string, lifetime time.Duration) Cookie {
	store := sessions.NewCookieStore(key.Derive("cookie signature"), key.Derive("cookie encryption"))
	// Lax, because a strict cookie is not sent on the way back from an identity provider.
	store.Options = &sessions.Options{Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: public.Scheme == "https"}
	store.MaxAge(int(lifetime.Seconds()))
	return Cookie{cookieName(name, store.Options.Secure), store}
}

func cookieName(name string, secure bool) string {
	if secure {
		return "__Host-postmq_" + name // No sibling domain can then plant one.
	}
	return "postmq_" + name
}

const cookieValue = "v"

// Get returns the cookie's value, or "" if it is absent, too old or not ours.
func (c Cookie) Get(r *http.Request) string {
	session, _ := c.store.New(r, c.name) // On an error the session is empty.
	value, _ := session.Values[cookieValue].(string)
	return value
}

// Set sends the cookie. The value "" deletes it.
func (c Cookie) Set(w http.ResponseWriter, r *http.Request, value string) error {
	session, options := sessions.NewSession(c.store, c.name), *c.store.Options
	if value == "" {
		options.MaxAge = -1
	}
	session.Options, session.Values[cookieValue] = &options, value
	return c.store.Save(r, w, session)
}
