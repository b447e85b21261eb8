// Package entra finds out who someone is from Microsoft Entra ID, by OpenID
// Connect's code flow with PKCE. It knows nothing of PostMQ's people.
package entra
