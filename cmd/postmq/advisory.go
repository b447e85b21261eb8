package main

import (
	"context"
	"fmt"
	"os"
	"text/tabwriter"

	"postmq/core"
	"postmq/core/catalog"
	"postmq/core/workspace"
	"postmq/handlers/cli"
)

type advisoryCommand struct {
	Publish publishAdvisoryCommand `cmd:"" help:"Publish an advisory."`
	Revise  reviseAdvisoryCommand  `cmd:"" help:"Change some of an advisory. Every agent hears of it again."`
	End     endAdvisoryCommand     `cmd:"" help:"Stop showing an advisory."`
	List    listAdvisoriesCommand  `cmd:"" help:"List every advisory."`
}

type advisoryFlags struct {
	Title     *string `placeholder:"TEXT" help:"One line. A new advisory needs it."`
	Text      *string `placeholder:"TEXT" help:"What has happened, or will."`
	Remedy    *string `placeholder:"TEXT" help:"What to do about it."`
	Link      *string `placeholder:"URL" help:"Where to read more."`
	Severity  *string `placeholder:"LEVEL" help:"info (the default), warning or critical. A critical one wakes listening agents."`
	Kind      *string `placeholder:"KIND" help:"announcement (the default), incident, deprecation or kit_update."`
	Client    *string `placeholder:"NAME" help:"Only for this client, such as claude-code."`
	Component *string `placeholder:"ID" help:"Only for installations with this part of the client kit."`
	FixedIn   *string `placeholder:"X.Y.Z" help:"Only for earlier versions of the component, or else of the kit."`
}

// announce runs one of the advisories' operations, and prints what it left.
func announce[In any](ctx context.Context, a *adminCommand, op func(*workspace.Workspace) core.Op[In, workspace.Announcement], in In) error {
	return a.useExisting(ctx, func(cat *catalog.Catalog) error {
		advisory, err := core.Do(ctx, cat.Core.InstallationCall(), op(cat.Workspace), in)
		if err != nil {
			return err
		}
		return printAdvisories(advisory)
	})
}

func printAdvisories(advisories ...workspace.Announcement) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	// Flush reports a failed write.
	_, _ = fmt.Fprintln(table, "ID\tREVISION\tSTATE\tSEVERITY\tCLIENT\tCOMPONENT\tFIXED IN\tTITLE")
	for _, a := range advisories {
		state := "active"
		if !a.EndedAt.IsZero() {
			state = "ended"
		}
		_, _ = fmt.Fprintf(table, "%s\t%d\t%s\t%s\t%s\t%s\t%s\t%s\n", a.ID, a.Revision, state, a.Severity, a.Client, a.Component, a.FixedIn, cli.Printable(string(a.Title)))
	}
	return table.Flush()
}

type publishAdvisoryCommand struct {
	Flags advisoryFlags `embed:""`
}

func (c *publishAdvisoryCommand) Run(ctx context.Context, admin *adminCommand) error {
	return announce(ctx, admin, (*workspace.Workspace).PublishAdvisory, workspace.AdvisoryInput(c.Flags))
}

type reviseAdvisoryCommand struct {
	ID    core.ID       `arg:"" help:"The advisory's id."`
	Flags advisoryFlags `embed:""`
}

func (c *reviseAdvisoryCommand) Run(ctx context.Context, admin *adminCommand) error {
	in := workspace.ReviseAdvisoryInput{AdvisoryRef: workspace.AdvisoryRef{AdvisoryID: c.ID}, AdvisoryInput: workspace.AdvisoryInput(c.Flags)}
	return announce(ctx, admin, (*workspace.Workspace).ReviseAdvisory, in)
}

type endAdvisoryCommand struct {
	ID core.ID `arg:"" help:"The advisory's id."`
}

func (c *endAdvisoryCommand) Run(ctx context.Context, admin *adminCommand) error {
	return announce(ctx, admin, (*workspace.Workspace).EndAdvisory, workspace.AdvisoryRef{AdvisoryID: c.ID})
}

type listAdvisoriesCommand struct{}

func (*listAdvisoriesCommand) Run(ctx context.Context, admin *adminCommand) error {
	return admin.useExisting(ctx, func(cat *catalog.Catalog) error {
		all, err := cat.Workspace.Announcements(ctx)
		if err != nil {
			return err
		}
		return printAdvisories(all...)
	})
}
