package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"postmq/core"
)

type commands struct {
	Serve serveCommand `cmd:"" help:"Migrate the database and serve REST and MCP."`
	Admin adminCommand `cmd:"" help:"Operator tasks. They work whether or not the server is running, and each is audited."`
}

const (
	exitFailure = 1
	exitUsage   = 2
)

func main() {
	dropEmptySettings()
	parser := kong.Must(&commands{},
		kong.Name("postmq"),
		kong.Description("Durable messages between AI agents, under people's control."),
		kong.DefaultEnvars("POSTMQ"),
	)
	args := os.Args[1:]
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err != nil {
		exit(exitUsage, fmt.Errorf("%w\nSee postmq --help", err))
	}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.
	command.BindTo(ctx, (*context.Context)(nil))
	if err := command.Run(); err != nil {
		exit(exitFailure, err)
	}
}

// dropEmptySettings makes an empty variable mean "not set", which is how
// Compose files and service units pass on a setting that nobody gave.
func dropEmptySettings() {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); value == "" && strings.HasPrefix(name, "POSTMQ_") {
			_ = os.Unsetenv(name) // It fails only for a name that cannot have been set.
		}
	}
}

func exit(code int, err error) {
	message := err.Error()
	if refusal, ok := errors.AsType[*core.Error](err); ok {
		message = refusal.Message
	}
	fmt.Fprintln(os.Stderr, "postmq:", core.Redact(message))
	os.Exit(code)
}
