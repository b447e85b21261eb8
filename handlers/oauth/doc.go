// Package oauth serves the OAuth endpoints that programs call: metadata,
// registration, tokens, revocation and device authorization. The two that people
// see, /oauth/authorize and /device, are pages of the dashboard.
package oauth
