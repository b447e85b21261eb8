package entra

import (
	"cmp"
	"context"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"postmq/core"
)

// Identity is who Microsoft vouched for. Only Tenant and Object identify them:
// a name or an email can be changed by their tenant to anything.
type Identity struct {
	Tenant, Object GUID
	Name           string
	// Fresh says that they have just proved it, and were not merely remembered.
	Fresh bool
}

// The refusals that a person can do something about.
var (
	ErrWrongState = core.Forbidden.Errorf("This Microsoft sign-in took too long, or was started in another browser or tab. Start again.")
	errDeclined   = core.Forbidden.Errorf("The Microsoft sign-in was cancelled or denied.")
	errTenant     = core.Forbidden.Errorf("That Microsoft account belongs to an organisation that this server does not accept.")
)

// freshness is the most by which a fresh sign-in may precede its token. It
// leaves time for Microsoft's own questions, and both times are Microsoft's.
const freshness = 2 * time.Minute

// Finish checks the query that the browser came back with, and redeems its code.
func (c *Client) Finish(ctx context.Context, flow Flow, query url.Values) (Identity, error) {
	switch problem := query.Get("error"); {
	case !same(flow.State, query.Get("state")):
		return Identity{}, ErrWrongState
	case problem == "access_denied":
		return Identity{}, errDeclined
	case problem != "":
		return Identity{}, fmt.Errorf("authorize: %s: %s", core.Quote(problem), core.Quote(query.Get("error_description")))
	}
	config, err := c.oauth(ctx, flow)
	if err != nil {
		return Identity{}, err
	}
	tokens, err := config.Exchange(oidc.ClientContext(ctx, c.http), query.Get("code"), oauth2.VerifierOption(flow.Verifier))
	if err != nil {
		return Identity{}, fmt.Errorf("redeem the code: %w", err)
	}
	raw, _ := tokens.Extra("id_token").(string)
	return c.verify(ctx, flow, raw)
}

type claims struct {
	Tenant   GUID   `json:"tid"`
	Object   GUID   `json:"oid"`
	Username string `json:"preferred_username"`
	Name     string `json:"name"`
	AuthTime int64  `json:"auth_time"`
}

// verify reads the claims first, because the tenant decides which issuer and keys must have made them.
func (c *Client) verify(ctx context.Context, flow Flow, raw string) (Identity, error) {
	_, rest, _ := strings.Cut(raw, ".")
	encoded, _, _ := strings.Cut(rest, ".")
	var said claims
	payload, err := base64.RawURLEncoding.DecodeString(encoded)
	if err == nil {
		err = json.Unmarshal(payload, &said)
	}
	if err != nil {
		return Identity{}, fmt.Errorf("read the ID token: %w", err)
	}
	if c.providers[said.Tenant] == nil {
		return Identity{}, errTenant
	}
	provider, err := c.provider(ctx, said.Tenant)
	if err != nil {
		return Identity{}, err
	}
	token, err := provider.Verifier(&oidc.Config{ClientID: c.cfg.ClientID, Now: c.now}).Verify(ctx, raw)
	switch {
	case err != nil:
		return Identity{}, err
	case !same(flow.Nonce, token.Nonce):
		return Identity{}, errors.New("the ID token has another sign-in's nonce")
	case said.Object == "":
		return Identity{}, errors.New("the ID token has no oid claim")
	case flow.Fresh && said.AuthTime == 0:
		return Identity{}, errors.New("the ID token has no auth_time; add that optional claim to the app registration")
	}
	return Identity{
		Tenant: said.Tenant,
		Object: said.Object,
		Name:   core.Excerpt(strings.ReplaceAll(cmp.Or(said.Username, said.Name), "\x00", "")),
		Fresh:  flow.Fresh && !token.IssuedAt.IsZero() && token.IssuedAt.Sub(time.Unix(said.AuthTime, 0)) <= freshness,
	}, nil
}

func same(kept, given string) bool {
	return kept != "" && subtle.ConstantTimeCompare([]byte(kept), []byte(given)) == 1
}
