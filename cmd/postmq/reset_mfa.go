package main

import (
	"context"
	"fmt"

	"postmq/core/catalog"
	"postmq/core/human"
)

type resetMFACommand struct {
	Email string `required:"" placeholder:"EMAIL" help:"The email that the person signs in with."`
}

func (c *resetMFACommand) Run(ctx context.Context, admin *adminCommand) error {
	email, err := human.ParseEmail("email", c.Email)
	if err != nil {
		return err
	}
	err = admin.useExisting(ctx, func(cat *catalog.Catalog) error { return cat.Human.ResetMFA(ctx, email) })
	if err == nil {
		fmt.Printf("Multi-factor authentication is off for %s, who is signed out everywhere.\n", email)
	}
	return err
}
