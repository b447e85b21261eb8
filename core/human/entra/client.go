package entra

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"postmq/core"
)

// Client talks to Microsoft for one app registration.
type Client struct {
	cfg  Config
	now  func() time.Time
	http *http.Client
	// providers are discovered on first use, so that the server starts while Microsoft is away.
	providers map[GUID]*atomic.Pointer[oidc.Provider]
}

// New makes no request. The configuration must name a tenant.
func New(cfg Config, now func() time.Time) *Client {
	c := &Client{cfg: cfg, now: now, http: &http.Client{Timeout: 10 * time.Second}, providers: map[GUID]*atomic.Pointer[oidc.Provider]{}}
	for _, tenant := range cfg.Tenants {
		c.providers[tenant] = new(atomic.Pointer[oidc.Provider])
	}
	return c
}

// ErrUnreachable is wrapped by an error that says nothing about the person.
var ErrUnreachable = errors.New("discovery failed")

func (c *Client) provider(ctx context.Context, tenant GUID) (*oidc.Provider, error) {
	if known := c.providers[tenant].Load(); known != nil {
		return known, nil
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, c.http), fmt.Sprintf("%s/%s/v2.0", c.cfg.Authority, tenant))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	c.providers[tenant].Store(provider)
	return provider, nil
}

func (c *Client) oauth(ctx context.Context, flow Flow) (*oauth2.Config, error) {
	first := c.cfg.Tenants[0]
	provider, err := c.provider(ctx, first)
	if err != nil {
		return nil, err
	}
	endpoint := provider.Endpoint()
	endpoint.AuthStyle = oauth2.AuthStyleInParams
	if len(c.providers) > 1 {
		// The shared endpoints sign a person in to their own tenant, whichever it is.
		shared := strings.NewReplacer(string(first), "organizations")
		endpoint.AuthURL, endpoint.TokenURL = shared.Replace(endpoint.AuthURL), shared.Replace(endpoint.TokenURL)
	}
	return &oauth2.Config{
		ClientID: c.cfg.ClientID, ClientSecret: c.cfg.ClientSecret, Endpoint: endpoint, RedirectURL: flow.RedirectURL,
		Scopes: []string{oidc.ScopeOpenID, "profile"}, // Without profile, a token has no oid.
	}, nil
}

// Flow is what the browser must keep, unread, from Begin to Finish.
type Flow struct {
	RedirectURL, State, Nonce, Verifier string
	// Fresh asks that the person sign in again even if Microsoft remembers them.
	Fresh bool
}

// NewFlow returns a flow with new secrets.
func NewFlow(redirectURL string, fresh bool) Flow {
	return Flow{RedirectURL: redirectURL, State: core.NewToken(), Nonce: core.NewToken(), Verifier: oauth2.GenerateVerifier(), Fresh: fresh}
}

// Begin returns where to send the browser.
func (c *Client) Begin(ctx context.Context, flow Flow) (string, error) {
	config, err := c.oauth(ctx, flow)
	if err != nil {
		return "", err
	}
	options := []oauth2.AuthCodeOption{oidc.Nonce(flow.Nonce), oauth2.S256ChallengeOption(flow.Verifier), oauth2.SetAuthURLParam("prompt", "select_account")}
	if flow.Fresh {
		// max_age is what obliges a provider to say when the person signed in.
		options = append(options, oauth2.SetAuthURLParam("prompt", "login"), oauth2.SetAuthURLParam("max_age", "0"))
	}
	return config.AuthCodeURL(flow.State, options...), nil
}
