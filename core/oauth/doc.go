// Package oauth is the authorization server through which an agent gets its own
// credential: client registration, consent, authorization and device codes, and
// rotating refresh tokens.
//
// A person's approval makes a grant. The grant's access tokens are ordinary
// credentials of one lineage, and it is in force for as long as the current one
// is not revoked. Codes, refresh tokens and client secrets are stored only as
// keyed hashes.
package oauth
