package main

import (
	"errors"
	"strings"

	"postmq/core/human/entra"
)

// entraFlags describe the app registration through which people may sign in with Microsoft.
type entraFlags struct {
	EntraTenant           []entra.GUID    `placeholder:"GUID" help:"Offer sign-in through Microsoft Entra ID to these tenants, and no others."`
	EntraClientID         string          `placeholder:"ID" help:"The app registration's Application (client) ID."`
	EntraClientSecret     string          `xor:"entra-client-secret" placeholder:"SECRET" help:"The app registration's client secret."`
	EntraClientSecretFile string          `xor:"entra-client-secret" type:"path" placeholder:"FILE" help:"Read --entra-client-secret from a file."`
	EntraAuthority        entra.Authority `default:"https://login.microsoftonline.com" help:"The sign-in service of your Microsoft cloud."`
}

// resolve reads the secret if it was given as a file, and refuses half a registration.
func (f *entraFlags) resolve() error {
	if err := readSecret("--entra-client-secret-file", f.EntraClientSecretFile, &f.EntraClientSecret); err != nil {
		return err
	}
	f.EntraClientID, f.EntraClientSecret = strings.ToLower(strings.TrimSpace(f.EntraClientID)), strings.TrimSpace(f.EntraClientSecret)
	if on := len(f.EntraTenant) > 0; on != (f.EntraClientID != "") || on != (f.EntraClientSecret != "") {
		return errors.New("--entra-tenant, --entra-client-id and --entra-client-secret go together; give all three or none")
	}
	return nil
}

func (f *entraFlags) config() entra.Config {
	return entra.Config{Tenants: f.EntraTenant, ClientID: f.EntraClientID, ClientSecret: f.EntraClientSecret, Authority: f.EntraAuthority}
}
