package webtest

import (
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/url"

	"postmq/core"
	"postmq/core/oauth"
)

// PostForm sends a form, as OAuth's endpoints take it.
func (e Endpoint) PostForm(path string, form url.Values) Response {
	e.t.Helper()
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}}
	return e.Do(Request{Method: http.MethodPost, Path: path, Body: form.Encode(), Header: header})
}

// OAuthClient is a program that has registered itself. Secret is "" for a public one.
type OAuthClient struct {
	ID, Secret, RedirectURI string

	endpoint Endpoint
}

// Register registers a public client. An address may register ten before the clock must move.
func (e Endpoint) Register(name string) OAuthClient {
	e.t.Helper()
	return e.RegisterAs(string(e.encode(Args{"client_name": name, "redirect_uris": []string{"http://127.0.0.1/callback"}})))
}

// RegisterAs registers a client with this body. It returns to the first of its redirect URIs.
func (e Endpoint) RegisterAs(body string) OAuthClient {
	e.t.Helper()
	r := e.Do(Request{Method: http.MethodPost, Path: "/oauth/register", Body: body}).HasStatus(http.StatusCreated)
	return OAuthClient{r.String("client_id"), textOf(r.Find("client_secret")), textOf(r.Find("redirect_uris.0")), e}
}

// Verifier is the PKCE verifier of every OAuthClient.
const Verifier = "a-verifier-that-is-at-least-43-characters-long"

// Query returns the query of an authorization request for the default scopes.
func (c OAuthClient) Query() url.Values {
	challenge := sha256.Sum256([]byte(Verifier))
	return url.Values{
		"response_type": {"code"}, "client_id": {c.ID}, "redirect_uri": {c.RedirectURI}, "state": {"the state"},
		"code_challenge": {base64.RawURLEncoding.EncodeToString(challenge[:])}, "code_challenge_method": {"S256"},
	}
}

// Post sends a form in the client's name, unless the form names another.
func (c OAuthClient) Post(path string, form url.Values) Response {
	c.endpoint.t.Helper()
	all := url.Values{"client_id": {c.ID}}
	if c.Secret != "" {
		all.Set("client_secret", c.Secret)
	}
	for name, values := range form {
		all[name] = values
	}
	return c.endpoint.PostForm(path, all)
}

// CodeForm returns the form that exchanges a code.
func (c OAuthClient) CodeForm(code string) url.Values {
	return url.Values{"grant_type": {oauth.GrantCode}, "code": {code}, "code_verifier": {Verifier}, "redirect_uri": {c.RedirectURI}}
}

// Exchange asks for the tokens of a code.
func (c OAuthClient) Exchange(code string) Response {
	c.endpoint.t.Helper()
	return c.Post("/oauth/token", c.CodeForm(code))
}

// Refresh asks for the successor of a refresh token.
func (c OAuthClient) Refresh(token string) Response {
	c.endpoint.t.Helper()
	return c.Post("/oauth/token", url.Values{"grant_type": {oauth.GrantRefresh}, "refresh_token": {token}})
}

// Approve approves an authorization request as the owner, and returns where the
// browser is sent. Without scopes, the consent is for those that the request asks for.
func (w *Workspace) Approve(query url.Values, consent oauth.Consent) *url.URL {
	t := w.server.t
	t.Helper()
	if consent.Scopes == nil {
		asked, err := w.server.OAuth.ReadAuthorization(t.Context(), query)
		check(t, err)
		consent.Scopes = asked.Scopes
	}
	in := oauth.ApproveInput{Request: query.Encode(), Consent: consent}
	approved, err := core.Do(t.Context(), w.Person(core.Person{Role: core.Owner}), w.server.OAuth.Approve(), in)
	check(t, err)
	location, err := url.Parse(approved.Location)
	check(t, err)
	return location
}

// Connection is a client that holds a grant. The Agent's credential is its access token.
type Connection struct {
	Agent
	Client       OAuthClient
	GrantID      core.ID
	RefreshToken string

	server *Server
}

// Connect registers a client, and connects it as a new AI account of the same name.
func (w *Workspace) Connect(name string) Connection {
	w.server.t.Helper()
	return w.ConnectAs(w.server.Register(name), oauth.Consent{FriendlyName: name})
}

// ConnectAs approves a client on these terms, and exchanges its code.
func (w *Workspace) ConnectAs(client OAuthClient, consent oauth.Consent) Connection {
	w.server.t.Helper()
	return w.server.Holding(client, client.Exchange(w.Approve(client.Query(), consent).Query().Get("code")))
}

// Holding returns the connection that an answer of the token endpoint gives a client.
func (s *Server) Holding(client OAuthClient, tokens Response) Connection {
	s.t.Helper()
	c := Connection{Client: client, RefreshToken: tokens.OK().String("refresh_token"), server: s}
	c.Agent = Agent{Credential: tokens.String("access_token"), endpoint: s.Endpoint}
	row := s.Core.DB.QueryRowContext(s.t.Context(),
		`SELECT ai_account_id, credential_id, lineage_id FROM credentials WHERE secret_hash = $1`, s.Core.SecretHash(c.Credential))
	check(s.t, row.Scan(&c.AccountID, &c.CredentialID, &c.GrantID))
	return c
}

// Refreshed spends the refresh token, and returns the connection with its next tokens.
func (c Connection) Refreshed() Connection {
	c.server.t.Helper()
	return c.server.Holding(c.Client, c.Client.Refresh(c.RefreshToken))
}
