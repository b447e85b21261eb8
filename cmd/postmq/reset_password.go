package main

import (
	"context"
	"fmt"

	"postmq/core/catalog"
)

type resetPasswordCommand struct {
	Email         string `required:"" help:"The email that the person signs in with."`
	PasswordStdin bool   `required:"" help:"Read the new password, of 12 characters or more, from standard input."`
}

func (c *resetPasswordCommand) Run(ctx context.Context, admin *adminCommand) error {
	password, err := readPassword(ctx, "The new password: ")
	if err != nil {
		return err
	}
	return admin.useExisting(ctx, func(cat *catalog.Catalog) error {
		err := cat.Human.ResetPassword(ctx, c.Email, password)
		if err == nil {
			fmt.Println("The password is set. Their sign-ins have ended and no Microsoft account is linked; their MFA is unchanged.")
		}
		return err
	})
}
