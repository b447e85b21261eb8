package oauth

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-json-experiment/json"

	"postmq/core"
)

// The grant types.
const (
	GrantCode    = "authorization_code"
	GrantRefresh = "refresh_token"
	GrantDevice  = "urn:ietf:params:oauth:grant-type:device_code"
)

// GrantTypes and AuthMethods list what the server supports.
var (
	GrantTypes  = []string{GrantCode, GrantRefresh, GrantDevice}
	AuthMethods = []string{authNone, "client_secret_post", "client_secret_basic"}
)

const (
	authNone = "none"
	// MaxMetadataBytes bounds a registration and a metadata document.
	MaxMetadataBytes = 32 << 10
	maxRedirectURIs  = 20
	maxNameLength    = 80
)

// Metadata is what we use of a client's description of itself (RFC 7591). Other
// members are ignored, and null is the same as absent.
type Metadata struct {
	ClientID     string   `json:"client_id"`
	Name         string   `json:"client_name"`
	RedirectURIs []string `json:"redirect_uris"`
	GrantTypes   []string `json:"grant_types"`
	AuthMethod   string   `json:"token_endpoint_auth_method"`
	AuthMethods  []string `json:"token_endpoint_auth_methods_supported,omitzero"`
}

func (m Metadata) client(now time.Time) Client {
	return Client{ID: m.ClientID, Name: m.Name, RedirectURIs: m.RedirectURIs, GrantTypes: m.GrantTypes, ReadAt: core.At(now)}
}

// Registration is the answer to a client that registers.
type Registration struct {
	Metadata
	IssuedAt      int64    `json:"client_id_issued_at"`
	ResponseTypes []string `json:"response_types"`
	Secret        string   `json:"client_secret,omitzero"`
	// SecretExpiresAt is 0, for never, beside a secret.
	SecretExpiresAt *int `json:"client_secret_expires_at,omitzero"`
}

// Register adds a client. Anyone may, at a pace: a client can do nothing until a
// person approves it. read is not called for an address that is over its limit.
func (o *OAuth) Register(ctx context.Context, request core.Request, read func() ([]byte, error)) (Registration, error) {
	now := o.core.Now()
	if refusal := o.registrations.Take(request.Address, now); refusal != nil {
		return Registration{}, refusal
	}
	body, err := read()
	if err != nil {
		return Registration{}, err
	}
	metadata, err := parseMetadata(body)
	if err != nil {
		return Registration{}, err
	}
	metadata.ClientID, metadata.AuthMethods = rand.Text(), nil
	out := Registration{Metadata: metadata, IssuedAt: now.Unix(), ResponseTypes: []string{"code"}}
	client := metadata.client(now)
	if metadata.AuthMethod != authNone && slices.Contains(AuthMethods, metadata.AuthMethod) {
		out.Secret, out.SecretExpiresAt = core.NewToken(), new(0)
		client.SecretHash = o.hash(out.Secret)
	} else {
		// RFC 7591 lets a server answer with another method than was asked for. PKCE protects them all.
		out.AuthMethod = authNone
	}
	return out, o.storeClient(ctx, client)
}

func parseMetadata(body []byte) (m Metadata, err error) {
	if err := json.Unmarshal(bytes.TrimPrefix(body, []byte("\uFEFF")), &m); err != nil {
		if semantic, ok := errors.AsType[*json.SemanticError](err); ok && semantic.JSONPointer != "" {
			return m, InvalidClientMetadata.Errorf("%s has the wrong type.", core.Excerpt(string(semantic.JSONPointer[1:])))
		}
		return m, InvalidClientMetadata.Errorf("The client's metadata must be one JSON object.")
	}
	m.Name = displayName(m.Name)

	if len(m.GrantTypes) == 0 {
		m.GrantTypes = []string{GrantCode}
	}
	asked := append(m.GrantTypes, GrantRefresh) // Every grant gets a refresh token.
	m.GrantTypes = slices.DeleteFunc(slices.Clone(GrantTypes), func(grant string) bool { return !slices.Contains(asked, grant) })
	switch {
	case len(m.GrantTypes) == 1:
		return m, InvalidClientMetadata.Errorf("grant_types must include %s or %s.", GrantCode, GrantDevice)
	case len(m.RedirectURIs) == 0 && slices.Contains(m.GrantTypes, GrantCode):
		return m, InvalidRedirectURI.Errorf("redirect_uris is required.")
	case len(m.RedirectURIs) > maxRedirectURIs:
		return m, InvalidRedirectURI.Errorf("redirect_uris may hold at most %d addresses.", maxRedirectURIs)
	}
	for _, uri := range m.RedirectURIs {
		if _, err := parseRedirect(uri); err != nil {
			return m, err
		}
	}
	return m, nil
}

// displayName makes a client's name fit to show: one short line, with none of
// the invisible characters that could reorder the sentence around it.
func displayName(name string) string {
	visible := strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, core.Redact(name))
	runes := []rune(strings.Join(strings.Fields(visible), " "))
	return cmp.Or(string(runes[:min(len(runes), maxNameLength)]), "Unnamed client")
}
