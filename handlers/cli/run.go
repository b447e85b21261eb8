package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"postmq/handlers/cli/keeper"
)

// The exit codes of `postmq run` itself. They keep clear of those that commands commonly use.
const (
	ExitClaimLost   = 123
	ExitNoTurn      = 124
	ExitRunFailed   = 125
	ExitCannotStart = 126
	ExitNoCommand   = 127
)

// Exit ends the program with a code. Without a cause, there is nothing to say.
type Exit struct {
	Code  int
	Cause error
}

func (e Exit) Error() string {
	if e.Cause == nil {
		return ""
	}
	return e.Cause.Error()
}

// Run is `postmq run`. Its own flags read no variable, which a nested run would inherit.
type Run struct {
	Resource string   `required:"" env:"-" placeholder:"NAME|ID" help:"A lock's name, or a resource's id."`
	Wait     length   `default:"168h" env:"-" placeholder:"DURATION" help:"How long to wait for its turn. 0 does not queue. Default and most: 168h."`
	TTL      length   `default:"60s" env:"-" placeholder:"DURATION" help:"How long the claim lasts if it is not renewed, from 30s to 1h. Default: 60s."`
	Grace    length   `default:"5s" env:"-" placeholder:"DURATION" help:"The time between SIGTERM and SIGKILL, at most a third of the TTL. Default: 5s."`
	HostKey  string   `env:"-" placeholder:"KEY" help:"For a device, its identity key: your word that the command runs on it."`
	Command  []string `arg:"" passthrough:"partial" help:"The command and its arguments, after --."`
	Remote
}

// length is a timeout that may be zero.
type length time.Duration

func (l *length) UnmarshalText(text []byte) error {
	if strings.TrimRight(strings.TrimSpace(string(text)), "smhSMH") == "0" {
		*l = 0
		return nil
	}
	return (*timeout)(l).UnmarshalText(text)
}

func (l length) seconds() int { return int((time.Duration(l) + time.Second - 1) / time.Second) }

// Validate is called by kong.
func (c *Run) Validate() error {
	if len(c.Command) > 0 && c.Command[0] == "--" {
		c.Command = c.Command[1:]
	}
	switch {
	case len(c.Command) == 0:
		return errors.New("give the command after --")
	case c.TTL.seconds() < 30 || c.TTL.seconds() > 3600:
		return errors.New("--ttl must be from 30s to 1h")
	case time.Duration(c.Wait) > 168*time.Hour:
		return errors.New("--wait must be at most 168h")
	}
	return nil
}

// Run is called by kong.
func (c *Run) Run() error {
	// A command that cannot run should not wait for a turn first.
	if _, err := exec.LookPath(c.Command[0]); errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return Exit{ExitNoCommand, err}
	} else if err != nil {
		return Exit{ExitCannotStart, err}
	}
	remote, err := c.Client()
	if err != nil {
		return Exit{ExitRunFailed, err}
	}
	signals := make(chan os.Signal, 8)
	keeper.Notify(signals)

	t := newTurn(c, remote)
	if err := interruptible(signals, t.await); err != nil {
		t.abandon()
		if exit, ok := errors.AsType[Exit](err); ok {
			return exit
		}
		return Exit{ExitRunFailed, err}
	}
	report, lost := c.supervise(t, signals)
	if late := t.release(report); lost == nil {
		lost = late
	}
	switch {
	case report.Failure != "":
		return Exit{ExitCannotStart, errors.New(report.Failure)}
	case lost != nil:
		return Exit{ExitClaimLost, fmt.Errorf("lost the claim on %s: %w", t.claim.ResourceName, lost)}
	case report.Status != 0:
		return Exit{Code: report.Status}
	}
	return nil
}

// interruptible runs work until a signal comes.
func interruptible(signals <-chan os.Signal, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		err = work(ctx)
	}()
	select {
	case <-done:
		return err
	case received := <-signals:
		cancel()
		<-done
		number, _ := received.(syscall.Signal)
		return Exit{128 + int(number), errors.New("interrupted before the command started")}
	}
}

// supervise runs the command for as long as the claim is held, and says why it was lost, if it was.
func (c *Run) supervise(t *turn, signals <-chan os.Signal) (report keeper.Report, lost error) {
	cmd := exec.Command(c.Command[0], c.Command[1:]...) //nolint:gosec,noctx // It is the user's own command, and the keeper stops it.
	cmd.Env = append(os.Environ(),
		"POSTMQ_CLAIM_ID="+t.claim.ID.String(),
		"POSTMQ_CLAIM_FENCE="+strconv.FormatInt(*t.claim.Fence, 10),
		"POSTMQ_RESOURCE_ID="+t.claim.ResourceID.String())
	current := t.lease
	running, err := keeper.Start(cmd, current.Deadline)
	if err != nil {
		return keeper.Report{Clean: true, Failure: err.Error()}, nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	renewed, ended := make(chan lease), make(chan error, 2)
	go func() { ended <- t.keepRenewing(ctx, renewed) }()
	go func() { ended <- t.watch(ctx) }()
	// These are set to nil at the first loss, which the goroutines must not see.
	leases, losses := renewed, ended
	for {
		select {
		case received := <-signals:
			running.Pass(received)
		case current = <-leases:
			running.Move(current.Deadline)
		case lost = <-losses:
			leases, losses = nil, nil
			running.Move(current.cutShort(time.Now()))
		case report = <-running.Done:
			if report.Stopped && lost == nil {
				lost = errors.New("it could not be renewed in time, so the command was stopped")
			}
			return report, lost
		}
	}
}
