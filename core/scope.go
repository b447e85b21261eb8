package core

import (
	"database/sql/driver"
	"slices"
	"strings"
	"time"

	"github.com/lib/pq"
)

// Tier is the class of a credential: it bounds the lifetime and the scopes.
type Tier string

// The two tiers.
const (
	Operational    Tier = "operational"
	Administrative Tier = "administrative"
)

// MaxLifetime is the longest that a credential of this tier may live.
func (t Tier) MaxLifetime() time.Duration {
	if t == Administrative {
		return 90 * 24 * time.Hour
	}
	return 365 * 24 * time.Hour
}

// Scope is one thing that a credential lets its holder do.
type Scope string

// The scopes that can be issued.
const (
	ScopeSend                Scope = "send"
	ScopeValidate            Scope = "validate"
	ScopeGetPending          Scope = "get_pending"
	ScopeAck                 Scope = "ack"
	ScopeNack                Scope = "nack"
	ScopeListRecipients      Scope = "list_recipients"
	ScopeListTemplates       Scope = "list_templates"
	ScopeGetTemplate         Scope = "get_template"
	ScopeGetPolicies         Scope = "get_policies"
	ScopeAcknowledgePolicies Scope = "acknowledge_policies"
	ScopeManageProjects      Scope = "manage_projects"
	ScopeWriteSessionState   Scope = "write_session_state"
	ScopeViewAuditLog        Scope = "view_audit_log"
	ScopeDiscoverResources   Scope = "discover_resources"
	ScopeClaim               Scope = "claim"
	ScopeManageResources     Scope = "manage_resources"
	ScopeManageAIAccounts    Scope = "manage_ai_accounts"
	ScopeManageCredentials   Scope = "manage_credentials" //nolint:gosec // The name of a scope, not a secret.
	ScopeManageWebhooks      Scope = "manage_webhooks"
)

// ScopeInfo describes an issuable scope.
type ScopeInfo struct {
	Scope Scope
	// Tier is the lowest tier that may hold the scope.
	Tier Tier
	// Lets says, in plain words, what the scope lets its holder do.
	Lets string
}

// IssuableScopes lists every scope that a new credential may hold.
var IssuableScopes = []ScopeInfo{
	{ScopeSend, Operational, "Send messages"},
	{ScopeValidate, Operational, "Check a payload against its template"},
	{ScopeGetPending, Operational, "Take waiting messages and listen for new ones"},
	{ScopeAck, Operational, "Mark a message done, or ask for more time on it"},
	{ScopeNack, Operational, "Hand a message back for later"},
	{ScopeListRecipients, Operational, "See which agents it can write to"},
	{ScopeListTemplates, Operational, "List message templates"},
	{ScopeGetTemplate, Operational, "Read a template's schema"},
	{ScopeGetPolicies, Operational, "Read the workspace's policies"},
	{ScopeAcknowledgePolicies, Operational, "Acknowledge a policy"},
	{ScopeManageProjects, Operational, "Create, change and archive projects"},
	{ScopeWriteSessionState, Operational, "Record sessions, decisions, backlog, lessons, rules and usage"},
	{ScopeViewAuditLog, Operational, "Read the audit trail, including people's sign-ins"},
	{ScopeDiscoverResources, Operational, "See and watch shared resources"},
	{ScopeClaim, Operational, "Claim and release shared resources"},
	{ScopeManageResources, Operational, "Register resources and govern claims on them"},
	{ScopeManageAIAccounts, Administrative, "Create, rename, freeze and revoke AI accounts"},
	{ScopeManageCredentials, Administrative, "Issue, rotate and revoke credentials"},
	{ScopeManageWebhooks, Administrative, "Configure webhooks and read their deliveries"},
}

// DefaultGrantScopes are those that an agent is asked for over OAuth: every
// operational one, but for three that a person must choose to add.
var DefaultGrantScopes = func() (scopes Scopes) {
	onlyIfChosen := Scopes{ScopeViewAuditLog, ScopeManageProjects, ScopeManageResources}
	for _, info := range IssuableScopes {
		if info.Tier == Operational && !onlyIfChosen.Has(info.Scope) {
			scopes = append(scopes, info.Scope)
		}
	}
	return scopes
}()

// retiredScopes stay valid on credentials that carry them, but are never minted.
var retiredScopes = Scopes{"manage_policies", "manage_dsr", "manage_dlq"}

// Scopes is a set of scopes.
type Scopes []Scope

// Has reports whether scope is in the set.
func (s Scopes) Has(scope Scope) bool { return slices.Contains(s, scope) }

// String lists the scopes with spaces between them, as OAuth does.
func (s Scopes) String() string { return strings.Join(s.strings(), " ") }

func (s Scopes) strings() []string {
	names := make([]string, len(s))
	for i, scope := range s {
		names[i] = string(scope)
	}
	return names
}

// Value implements driver.Valuer.
func (s Scopes) Value() (driver.Value, error) { return pq.StringArray(s.strings()).Value() }

// Scan implements sql.Scanner.
func (s *Scopes) Scan(src any) error {
	var names pq.StringArray
	if err := names.Scan(src); err != nil {
		return err
	}
	*s = make(Scopes, len(names))
	for i, name := range names {
		(*s)[i] = Scope(name)
	}
	return nil
}

// Issuable returns the scopes in the order given and without repeats, or
// refuses the first that a new credential of this tier cannot hold.
func (s Scopes) Issuable(tier Tier) (Scopes, error) {
	if len(s) == 0 {
		return nil, Malformed("scopes", "must name at least one scope")
	}
	var clean Scopes
	for _, given := range s {
		scope := Scope(strings.ToLower(string(given)))
		i := slices.IndexFunc(IssuableScopes, func(info ScopeInfo) bool { return info.Scope == scope })
		switch {
		case retiredScopes.Has(scope):
			return nil, ScopeNotIssuable.Errorf("The scope %s is retired. Issue a new credential without it.", scope).About("scopes")
		case i < 0:
			return nil, Malformed("scopes", "has %s, which is not a scope", Quote(string(given)))
		case IssuableScopes[i].Tier == Administrative && tier != Administrative:
			return nil, Malformed("scopes", "has %s, which only an administrative credential can hold", scope)
		case !clean.Has(scope):
			clean = append(clean, scope)
		}
	}
	return clean, nil
}
