// Package entratest is a local OpenID Connect provider with Microsoft Entra ID's
// addresses and claims. It checks the client secret, the redirect URI and PKCE,
// and redeems each code once.
package entratest

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"

	"postmq/core/human/entra"
)

// The tenants and the app registration.
const (
	Tenant       entra.GUID = "11111111-1111-4111-8111-111111111111"
	SecondTenant entra.GUID = "22222222-2222-4222-8222-222222222222"
	ClientID                = "33333333-3333-4333-8333-333333333333"
	ClientSecret            = "local~client~secret"
)

// Claims are those of an ID token.
type Claims struct {
	Issuer   string     `json:"iss"`
	Audience string     `json:"aud"`
	Subject  string     `json:"sub"`
	Tenant   entra.GUID `json:"tid"`
	Object   entra.GUID `json:"oid,omitzero"`
	Username string     `json:"preferred_username,omitzero"`
	Email    string     `json:"email,omitzero"`
	Nonce    string     `json:"nonce"`
	Version  string     `json:"ver"`
	IssuedAt int64      `json:"iat"`
	Expiry   int64      `json:"exp"`
	AuthTime int64      `json:"auth_time,omitzero"`
}

// User is who is at the browser.
type User struct {
	Tenant, Object entra.GUID
	Email          string
	// Alter, if set, changes the claims before they are signed.
	Alter func(*Claims)
	// Forged signs with a key that the provider does not publish.
	Forged bool
}

// Provider signs its User in at once, as if it remembered them from an hour ago
// unless a new sign-in is asked for.
type Provider struct {
	URL  string
	User atomic.Pointer[User]
	// Away makes every request fail.
	Away atomic.Bool

	now    func() time.Time
	mu     sync.Mutex
	grants map[string]grant
}

type grant struct {
	User
	request url.Values
}

var ownKey, otherKey = sync.OnceValue(newKey), sync.OnceValue(newKey)

func newKey() *rsa.PrivateKey {
	key, _ := rsa.GenerateKey(rand.Reader, 2048) // It fails only for a size that is too small.
	return key
}

// Start runs a provider until the test ends.
func Start(t testing.TB, now func() time.Time) *Provider {
	p := &Provider{now: now, grants: map[string]grant{}}
	keys := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: ownKey().Public(), KeyID: "key", Algorithm: oidc.RS256}}}
	mux := http.NewServeMux()
	mux.Handle("GET /keys", keys)
	mux.HandleFunc("GET /{tenant}/v2.0/.well-known/openid-configuration", p.discovery)
	mux.HandleFunc("GET /{tenant}/oauth2/v2.0/authorize", p.authorize)
	mux.HandleFunc("POST /{tenant}/oauth2/v2.0/token", p.token)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if p.Away.Load() {
			http.Error(w, "away", http.StatusServiceUnavailable)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	p.URL = server.URL
	return p
}

// Config returns the registration, with the given allowlist.
func (p *Provider) Config(tenants ...entra.GUID) entra.Config {
	return entra.Config{Tenants: tenants, ClientID: ClientID, ClientSecret: ClientSecret, Authority: entra.Authority(p.URL)}
}

func answer(w http.ResponseWriter, status int, fields map[string]string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(fields) // The client reports a short answer.
}

func (p *Provider) discovery(w http.ResponseWriter, r *http.Request) {
	base := p.URL + "/" + r.PathValue("tenant")
	answer(w, http.StatusOK, map[string]string{
		"issuer":                 base + "/v2.0",
		"authorization_endpoint": base + "/oauth2/v2.0/authorize",
		"token_endpoint":         base + "/oauth2/v2.0/token",
		"jwks_uri":               p.URL + "/keys",
	})
}

func (p *Provider) authorize(w http.ResponseWriter, r *http.Request) {
	request, user := r.URL.Query(), p.User.Load()
	back := url.Values{"state": {request.Get("state")}}
	switch tenant := r.PathValue("tenant"); {
	case request.Get("client_id") != ClientID || request.Get("scope") != "openid profile" || request.Get("code_challenge_method") != "S256":
		back.Set("error", "invalid_request")
	case user == nil || tenant != "organizations" && tenant != string(user.Tenant):
		back.Set("error", "access_denied")
	default:
		back.Set("code", rand.Text())
		p.mu.Lock()
		p.grants[back.Get("code")] = grant{*user, request}
		p.mu.Unlock()
	}
	http.Redirect(w, r, request.Get("redirect_uri")+"?"+back.Encode(), http.StatusSeeOther) //nolint:gosec // Only a test can reach it.
}

func (p *Provider) token(w http.ResponseWriter, r *http.Request) {
	code := r.PostFormValue("code")
	p.mu.Lock()
	g, known := p.grants[code]
	delete(p.grants, code)
	p.mu.Unlock()
	if !known || r.PostFormValue("client_secret") != ClientSecret || r.PostFormValue("redirect_uri") != g.request.Get("redirect_uri") ||
		oauth2.S256ChallengeFromVerifier(r.PostFormValue("code_verifier")) != g.request.Get("code_challenge") {
		answer(w, http.StatusBadRequest, map[string]string{"error": "invalid_grant"})
		return
	}
	key := ownKey
	if g.Forged {
		key = otherKey
	}
	encoded, _ := json.Marshal(p.claims(g)) // Strings and numbers always encode.
	answer(w, http.StatusOK, map[string]string{
		"token_type": "Bearer", "access_token": rand.Text(), "id_token": oidctest.SignIDToken(key(), "key", oidc.RS256, string(encoded)),
	})
}

func (p *Provider) claims(g grant) Claims {
	now := p.now()
	claims := Claims{
		Issuer: p.URL + "/" + string(g.Tenant) + "/v2.0", Audience: ClientID, Subject: rand.Text(),
		Tenant: g.Tenant, Object: g.Object, Username: g.Email, Email: g.Email,
		Nonce: g.request.Get("nonce"), Version: "2.0", IssuedAt: now.Unix(), Expiry: now.Add(time.Hour).Unix(),
	}
	if g.request.Has("max_age") {
		claims.AuthTime = now.Add(-time.Hour).Unix()
		if g.request.Get("prompt") == "login" {
			claims.AuthTime = now.Unix()
		}
	}
	if g.Alter != nil {
		g.Alter(&claims)
	}
	return claims
}
