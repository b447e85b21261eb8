package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"postmq/core/oauth"
	"postmq/handlers/cli/client"
)

// Login is `postmq login`.
type Login struct {
	ServerFlags
	Scopes []string `placeholder:"SCOPE" help:"The scopes to ask for. Default: those that the server offers to any agent."`
}

// Run is called by kong.
func (c *Login) Run(ctx context.Context) error {
	login, err := c.login()
	if err != nil {
		return err
	}
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	err = login.SignIn(ctx, "postmq on "+host, strings.ToLower(strings.Join(c.Scopes, " ")), func(device oauth.DeviceAuthorization) {
		fmt.Printf("Open %s in a browser on any machine, and type this code within %d minutes:\n\n  %s\n\n",
			Printable(device.VerificationURI), device.ExpiresIn/60, Printable(device.UserCode))
	})
	if err != nil {
		return err
	}
	fmt.Println("Logged in. postmq whoami shows the account.")
	if _, source, _ := client.FindStatic(); source != "" {
		fmt.Fprintf(os.Stderr, "postmq: commands use %s before this login; remove it to use the login\n", source)
	}
	return nil
}

// Logout is `postmq logout`.
type Logout struct{ ServerFlags }

// Run is called by kong.
func (c *Logout) Run(ctx context.Context) error {
	login, err := c.login()
	if err != nil {
		return err
	}
	switch existed, err := login.SignOut(ctx); {
	case err != nil:
		return fmt.Errorf("still logged in, because the grant could not be revoked: %w", err)
	case existed:
		fmt.Println("Logged out. The grant is revoked.")
	default:
		fmt.Println("Not logged in to this server.")
	}
	return nil
}

func (f ServerFlags) login() (*client.Login, error) {
	server, err := f.Server()
	if err != nil {
		return nil, err
	}
	return client.NewLogin(server)
}
