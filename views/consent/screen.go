package consent

import (
	"postmq/core"
	"postmq/core/oauth"
	"postmq/views/ui"
)

// Screen is one client's request, as a person is shown it.
type Screen struct {
	// Action is where the forms post. Each carries the request as the Value of a hidden Field.
	Action, Field, Value string

	Client oauth.Client
	Asked  core.Scopes
	// RedirectURI is empty for a Device.
	RedirectURI string
	Device      *oauth.DeviceRequest
	Choices     core.CredentialChoices
}

// scopes returns the boxes for what the client asked for, and for what only a person can add.
func (s Screen) scopes() (asked, optional []ui.Option) {
	for _, info := range core.IssuableScopes {
		option := ui.Option{Value: string(info.Scope), Label: info.Lets}
		switch {
		case s.Asked.Has(info.Scope):
			asked = append(asked, option)
		case info.Tier == core.Operational && !core.DefaultGrantScopes.Has(info.Scope):
			optional = append(optional, option)
		}
	}
	return asked, optional
}

func options(first string, choices []core.Choice) []ui.Option {
	list := []ui.Option{{Label: first}}
	for _, choice := range choices {
		list = append(list, ui.Option{Value: choice.ID.String(), Label: choice.Name})
	}
	return list
}
