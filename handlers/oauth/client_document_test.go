package oauth_test

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"postmq/core/oauth"
	"postmq/core/outbound"
	"postmq/web/webtest"
)

// In these documents, SELF stands for the URL that each is served at.
const goodDocument = `{"client_id": "SELF", "client_name": "Published", "redirect_uris": ["http://localhost/callback", "http://127.0.0.1/callback"]`

var documents = map[string]string{
	"/good":        goodDocument + `}`,
	"/unread":      goodDocument + `}`,
	"/prefers-jwt": goodDocument + `, "token_endpoint_auth_method": "private_key_jwt", "token_endpoint_auth_methods_supported": ["none", "private_key_jwt"]}`,
	"/device":      goodDocument + `, "grant_types": ["` + oauth.GrantDevice + `"]}`,
	"/only-jwt":    goodDocument + `, "token_endpoint_auth_method": "private_key_jwt"}`,
	"/large":       goodDocument + `}` + strings.Repeat(" ", oauth.MaxMetadataBytes),
	"/moved":       goodDocument + `}`,
	"/impostor":    `{"client_id": "SELF/other", "redirect_uris": ["http://localhost/callback"]}`,
	"/script":      `{"client_id": "SELF", "redirect_uris": ["javascript://x"]}`,
	"/page":        `<html>`,
}

type publisher struct {
	*httptest.Server
	requests atomic.Int32
	trusted  *tls.Config
}

func publish(t *testing.T) *publisher {
	p := &publisher{trusted: &tls.Config{RootCAs: x509.NewCertPool()}}
	p.Server = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p.requests.Add(1)
		if r.URL.Path == "/moved" {
			w.Header().Set("Location", "/good")
			w.WriteHeader(http.StatusFound)
		}
		_, _ = io.WriteString(w, strings.ReplaceAll(documents[r.URL.Path], "SELF", "https://"+r.Host+r.URL.Path))
	}))
	t.Cleanup(p.Close)
	p.trusted.RootCAs.AddCert(p.Certificate())
	return p
}

// named returns a client that goes by a URL.
func (s scene) named(id string) webtest.OAuthClient {
	client := s.client
	client.ID, client.RedirectURI = id, "http://localhost:58135/callback"
	return client
}

func TestAClientCanDescribeItselfInADocument(t *testing.T) {
	p := publish(t)
	s := newScene(t, webtest.Options{Outbound: outbound.Policy{Allow: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}, TLS: p.trusted}})
	good := s.named(p.URL + "/good")
	c := s.team.ConnectAs(good, s.consent)
	s.grant(c).Has("grant.client_name", "Published").Has("grant.client_id", good.ID)
	s.Clock.Advance(time.Hour)
	s.works(c.Refreshed())
	same(t, "fetches, since a refresh needs none", p.requests.Load(), 1)
	s.team.ConnectAs(good, s.consent)
	same(t, "fetches, once the document is old", p.requests.Load(), 2)
	s.works(s.team.ConnectAs(s.named(p.URL+"/prefers-jwt"), s.consent))

	// No redirect ties a device to the publisher, so anyone could borrow the name.
	good.Post("/oauth/device_authorization", nil).HasStatus(400).Has("error", oauth.UnauthorizedClient)
	code := s.named(p.URL+"/device").Post("/oauth/device_authorization", nil).OK().String("user_code")
	owner := s.team.Owner()
	owner.Post("/device", "user_code", code).Shows("Asked from").Lacks("Published by")

	fetched, unread := p.requests.Load(), "/oauth/authorize?"+s.named(p.URL+"/unread").Query().Encode()
	s.Visitor().Get(unread).HasStatus(http.StatusSeeOther)
	same(t, "fetches before sign-in", p.requests.Load()-fetched, 0)
	owner.Get(unread).Shows("Published by")
	same(t, "fetches after sign-in", p.requests.Load()-fetched, 1)

	refused := func(id string, fetches int32) {
		before := p.requests.Load()
		_, err := s.OAuth.ReadAuthorization(t.Context(), s.named(id).Query())
		same(t, id+" is refused", err != nil && strings.HasPrefix(err.Error(), "invalid_client"), true)
		same(t, "fetches of "+id, p.requests.Load()-before, fetches)
	}
	for _, path := range []string{"/only-jwt", "/large", "/moved", "/impostor", "/script", "/page"} {
		refused(p.URL+path, 1)
	}
	for _, path := range []string{"", "/", "/x/../good", "/%2e/good", "/good#x", "/good\x00"} {
		refused(p.URL+path, 0)
	}
	refused(strings.Replace(good.ID, "https", "http", 1), 0)
}

func TestADocumentOnAPrivateAddressIsNotFetched(t *testing.T) {
	p := publish(t)
	s := newScene(t, webtest.Options{Outbound: outbound.Policy{TLS: p.trusted}})
	s.named(p.URL+"/device").Post("/oauth/device_authorization", nil).HasStatus(401).Has("error", oauth.InvalidClient)
	same(t, "fetches", p.requests.Load(), 0)
	same(t, "the log names the guard", strings.Contains(s.Logs(), "not on the public internet"), true)
}

func TestOneSwitchStopsBothFetchingAndAdvertisingDocuments(t *testing.T) {
	p := publish(t)
	s := newScene(t, webtest.Options{
		OAuth:    oauth.Config{NoDocuments: true},
		Outbound: outbound.Policy{Allow: []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}, TLS: p.trusted},
	})
	s.get("/.well-known/oauth-authorization-server").Has("client_id_metadata_document_supported", false)
	client := s.named(p.URL + "/device")
	client.Post("/oauth/device_authorization", nil).HasStatus(401).Has("error", oauth.InvalidClient)
	s.team.Owner().Get("/oauth/authorize?" + client.Query().Encode()).HasStatus(400).Shows("must register")
	same(t, "fetches", p.requests.Load(), 0)
	s.works(s.connect())
}
