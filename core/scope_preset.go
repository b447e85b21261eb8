package core

// Preset is a set of operational scopes that suits a common kind of agent.
type Preset struct {
	Name string
	// Lets says, in plain words, what the preset lets its holder do.
	Lets   string
	Scopes Scopes
}

// Presets lists the presets, with the default first.
var Presets = []Preset{
	{"coding_agent", "Send and receive messages, claim shared resources and record its work", Scopes{
		ScopeSend, ScopeValidate, ScopeGetPending, ScopeAck, ScopeNack, ScopeListRecipients, ScopeListTemplates, ScopeGetTemplate,
		ScopeGetPolicies, ScopeAcknowledgePolicies, ScopeWriteSessionState, ScopeDiscoverResources, ScopeClaim,
	}},
	{"sender", "Send messages, but take none", Scopes{ScopeSend, ScopeValidate, ScopeListRecipients, ScopeListTemplates, ScopeGetTemplate}},
	{"consumer", "Take messages and mark them done, but send none", Scopes{ScopeGetPending, ScopeAck, ScopeNack, ScopeListTemplates, ScopeGetTemplate}},
}
