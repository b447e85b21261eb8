package main

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"postmq/core"
	"postmq/core/catalog"
	"postmq/handlers/cli"
)

type noticesCommand struct {
	List    listNoticesCommand    `cmd:"" default:"withargs" help:"List the waiting notices, oldest first."`
	Dismiss dismissNoticesCommand `cmd:"" help:"Delete notices that have been dealt with."`
}

type listNoticesCommand struct{}

func (*listNoticesCommand) Run(ctx context.Context, admin *adminCommand) error {
	return admin.useExisting(ctx, func(cat *catalog.Catalog) error {
		notices, err := cat.Workspace.Notices(ctx)
		if err == nil && len(notices) == 0 {
			fmt.Println("No notices are waiting.")
		}
		for _, n := range notices {
			fmt.Printf("%s  %s  %s  from %s\n  Subject: %s\n  Contact: %s\n", n.ID, n.FiledAt, n.Category, n.Address, cli.Printable(n.Subject), cli.Printable(n.Contact))
			// The margin keeps a stranger's line from passing for one of ours.
			for line := range strings.Lines(n.Body) {
				fmt.Println("  |", cli.Printable(strings.TrimRight(line, "\r\n")))
			}
			fmt.Println()
		}
		return err
	})
}

type dismissNoticesCommand struct {
	IDs  []core.ID  `arg:"" optional:"" name:"id" help:"The notices' ids."`
	From netip.Addr `placeholder:"ADDRESS" help:"Every notice from this address."`
}

func (c *dismissNoticesCommand) Run(ctx context.Context, admin *adminCommand) error {
	var address string
	if c.From.IsValid() {
		address = core.Source(c.From).String()
	} else if len(c.IDs) == 0 {
		return errors.New("give the ids of notices, or --from")
	}
	return admin.useExisting(ctx, func(cat *catalog.Catalog) error {
		dismissed, err := cat.Workspace.DismissNotices(ctx, c.IDs, address)
		if err != nil {
			return err
		}
		if dismissed == 0 {
			return errors.New("no waiting notice matches; see postmq admin notices")
		}
		fmt.Printf("Dismissed %d.\n", dismissed)
		return nil
	})
}
