package oauth

import (
	"fmt"
	"strings"
)

// Code is one of OAuth's own error codes.
type Code string

// The codes of RFC 6749, 7591, 8628 and 8707 that this server answers with.
const (
	InvalidRequest          Code = "invalid_request"
	InvalidClient           Code = "invalid_client"
	InvalidGrant            Code = "invalid_grant"
	InvalidTarget           Code = "invalid_target"
	InvalidRedirectURI      Code = "invalid_redirect_uri"
	InvalidClientMetadata   Code = "invalid_client_metadata"
	UnauthorizedClient      Code = "unauthorized_client"
	UnsupportedGrantType    Code = "unsupported_grant_type"
	UnsupportedResponseType Code = "unsupported_response_type"
	AccessDenied            Code = "access_denied"
	AuthorizationPending    Code = "authorization_pending"
	SlowDown                Code = "slow_down"
	ExpiredToken            Code = "expired_token"
	TemporarilyUnavailable  Code = "temporarily_unavailable"
	ServerError             Code = "server_error"
)

// Error is a refusal in OAuth's shape, which its clients expect in place of ours.
type Error struct {
	Code        Code   `json:"error"`
	Description string `json:"error_description,omitzero"`
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Description }

// Errorf returns a refusal, in the few characters that RFC 6749 allows a description.
func (c Code) Errorf(format string, args ...any) *Error {
	return &Error{c, strings.Map(func(r rune) rune {
		switch {
		case r == '"':
			return '\''
		case r < ' ' || r > '~' || r == '\\':
			return '?'
		}
		return r
	}, fmt.Sprintf(format, args...))}
}
