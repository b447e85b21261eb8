package oauth

import (
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"postmq/core"
)

// Authorization is a client's request for access, with a redirect URI that is
// known to be its own.
type Authorization struct {
	Client      Client
	RedirectURI string
	// Scopes are those asked for that can be granted, or else the default ones.
	Scopes core.Scopes
	// Fault is what is wrong with the rest of the request. It is for the client, not the person.
	Fault *Error

	state, challenge, issuer string
}

var codeChallenge = regexp.MustCompile(`^[A-Za-z0-9_-]{43}$`)

// ReadAuthorization checks the query of an authorization request. After an
// error there is nowhere safe to send the browser, so the person must be told.
//
// Nothing is stored: the consent form carries the query, and Approve reads it
// again. So any number of requests can be open at once, on any instance.
func (o *OAuth) ReadAuthorization(ctx context.Context, query url.Values) (*Authorization, error) {
	if len(query["client_id"]) != 1 || len(query["redirect_uri"]) > 1 {
		return nil, InvalidRequest.Errorf("The request must name one client_id and one redirect_uri.")
	}
	client, err := o.findClient(ctx, query.Get("client_id"))
	if err != nil {
		return nil, err
	}
	a := &Authorization{
		Client:      client,
		RedirectURI: query.Get("redirect_uri"),
		Scopes:      grantable(query.Get("scope")),
		state:       query.Get("state"),
		challenge:   strings.TrimSuffix(query.Get("code_challenge"), "="),
	}
	if a.RedirectURI == "" && len(client.RedirectURIs) == 1 {
		a.RedirectURI = client.RedirectURIs[0]
	}
	if !slices.ContainsFunc(client.RedirectURIs, func(own string) bool { return redirectMatches(own, a.RedirectURI) }) {
		return nil, InvalidRedirectURI.Errorf("The client asked to return to %s, which it did not register.", core.Quote(a.RedirectURI))
	}
	if !o.OmitIssuer {
		a.issuer = o.Issuer()
	}

	switch {
	case repeated(query, "response_type", "scope", "state", "code_challenge", "code_challenge_method") != "":
		a.Fault = InvalidRequest.Errorf("A parameter is given more than once.")
	case query.Get("response_type") != "code":
		a.Fault = UnsupportedResponseType.Errorf("response_type must be code.")
	case query.Get("code_challenge_method") != "S256" || !codeChallenge.MatchString(a.challenge):
		a.Fault = InvalidRequest.Errorf("PKCE is required: send a code_challenge with code_challenge_method=S256.")
	default:
		a.Fault = o.checkResources(query["resource"])
	}
	return a, nil
}

// repeated returns the first of the names that has more than one value.
func repeated(values url.Values, names ...string) string {
	for _, name := range names {
		if len(values[name]) > 1 {
			return name
		}
	}
	return ""
}

// grantable drops unknown and administrative scopes, since clients add such as
// openid and offline_access of their own accord.
func grantable(asked string) (scopes core.Scopes) {
	names := strings.FieldsFunc(strings.ToLower(asked), func(r rune) bool { return r == ' ' || r == ',' })
	for _, info := range core.IssuableScopes {
		if info.Tier == core.Operational && slices.Contains(names, string(info.Scope)) {
			scopes = append(scopes, info.Scope)
		}
	}
	if len(scopes) == 0 {
		return core.DefaultGrantScopes
	}
	return scopes
}

// Refusal returns the address that gives the client an error.
func (a *Authorization) Refusal(refusal *Error) string {
	return a.answer(url.Values{"error": {string(refusal.Code)}, "error_description": {refusal.Description}})
}

// Denial returns the address that tells the client that the person said no.
func (a *Authorization) Denial() string { return a.Refusal(errDenied) }

var errDenied = AccessDenied.Errorf("The request was denied.")

func (a *Authorization) answer(params url.Values) string {
	if a.state != "" {
		params.Set("state", a.state)
	}
	if a.issuer != "" {
		params.Set("iss", a.issuer)
	}
	if strings.Contains(a.RedirectURI, "?") {
		return a.RedirectURI + "&" + params.Encode()
	}
	return a.RedirectURI + "?" + params.Encode()
}
