package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"postmq/core"
	"postmq/core/catalog"
	"postmq/core/human"
)

type createWorkspaceCommand struct {
	Name          string `required:"" help:"The workspace's name."`
	OwnerEmail    string `required:"" placeholder:"EMAIL" help:"The email that its owner signs in with."`
	PasswordStdin bool   `required:"" help:"Read the owner's password, of 12 characters or more, from standard input."`
	JSON          bool   `help:"Print the result as JSON."`
}

func (c *createWorkspaceCommand) Run(ctx context.Context, admin *adminCommand) error {
	password, err := readPassword(ctx, "The owner's password: ")
	if err != nil {
		return err
	}
	return admin.use(ctx, func(cat *catalog.Catalog) error {
		made, err := cat.CreateWorkspace(ctx, catalog.NewWorkspace{Name: c.Name, OwnerEmail: c.OwnerEmail, Password: password})
		if err != nil {
			return err
		}
		if made.OwnerAlreadyRegistered {
			fmt.Fprintln(os.Stderr, "That email is already registered. It owns the new workspace too, and keeps its password.")
		}
		return c.print(made)
	})
}

func (c *createWorkspaceCommand) print(made catalog.CreatedWorkspace) error {
	if c.JSON {
		encoded, err := core.Marshal(made)
		if err == nil {
			_, err = fmt.Printf("%s\n", encoded)
		}
		return err
	}
	_, err := fmt.Printf(`workspace_id   %s
user_id        %s
ai_account_id  %s
credential     %s

Store the credential now: it is never shown again. It is administrative, so use it to create an
AI account for each agent (POST /v1/ai-accounts) and to issue their credentials (POST /v1/credentials).
`, made.WorkspaceID, made.UserID, made.AccountID, made.Credential)
	return err
}

// readPassword gives up on a signal, which does not interrupt a read.
func readPassword(ctx context.Context, prompt string) (string, error) {
	read := func() ([]byte, error) {
		// Any more than this is refused as too long.
		return io.ReadAll(io.LimitReader(os.Stdin, 2*utf8.UTFMax*human.MaxPasswordLength))
	}
	stdin := int(os.Stdin.Fd())
	if state, notTerminal := term.GetState(stdin); notTerminal == nil {
		fmt.Fprint(os.Stderr, prompt)
		defer fmt.Fprintln(os.Stderr)
		defer func() { _ = term.Restore(stdin, state) }() // A signal would leave the echo off.
		read = func() ([]byte, error) { return term.ReadPassword(stdin) }
	}

	var input []byte
	done := make(chan error, 1)
	go func() {
		var err error
		input, err = read()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return "", context.Cause(ctx)
	case err := <-done:
		if err != nil {
			return "", fmt.Errorf("read the password: %w", err)
		}
		return passwordLine(string(input))
	}
}

// passwordLine removes what a shell or an editor puts around a line of text.
func passwordLine(input string) (string, error) {
	password := strings.TrimRight(strings.TrimPrefix(input, "\uFEFF"), "\r\n")
	if strings.ContainsAny(password, "\r\n") {
		return "", errors.New("the password must be one line")
	}
	return password, nil
}
