package keeper

import (
	"syscall"
	"time"
)

// Argument is the first argument of a copy of the program that must call Main.
const Argument = "keep-command"

// Deadline says when every process is asked to end, and when it is killed.
type Deadline struct {
	AskAt, KillAt time.Time
}

// order passes on a signal if it has one, and otherwise replaces the deadline.
type order struct {
	Signal syscall.Signal
	Deadline
}

// Report says how a command ended.
type Report struct {
	// Status is the command's exit status, or 128+N for a signal.
	Status int
	// Stopped is true if the deadline came while the command ran.
	Stopped bool
	// Clean is true if none of its processes is left.
	Clean bool
	// Failure says why the command could not start, if it could not.
	Failure string
}

// Command is a running command.
type Command struct {
	// Done gets the report once the command, and all that it started, has ended.
	Done <-chan Report
	send func(order)
}

// Move replaces the deadline. Once stopping has begun, it can only hasten it.
func (c *Command) Move(deadline Deadline) { c.send(order{Deadline: deadline}) }

// tree is a command with every process that it has started.
type tree interface {
	// pass gives the command a signal that was meant for it.
	pass(syscall.Signal)
	ask()
	kill()
	empty() bool
}

const (
	tick = 20 * time.Millisecond
	// killPatience is how long a process that cannot be killed is waited for.
	killPatience = 5 * time.Second
)

// moment is reached by either clock: the wall's can be set back, and the other stands still while a machine sleeps.
type moment struct{ time.Time }

func at(t time.Time) moment {
	now := time.Now()
	return moment{now.Add(t.Sub(now))}
}

func (m moment) reached() bool {
	now := time.Now()
	return !now.Before(m.Time) || !now.Round(0).Before(m.Round(0))
}

// keep follows orders until the tree is gone. When they end, nobody is left to renew the deadline, so it kills at once.
func keep(t tree, exit <-chan int, orders <-chan order, deadline Deadline) Report {
	report := Report{Status: 128 + int(syscall.SIGKILL)}
	askAt, killAt := at(deadline.AskAt), at(deadline.KillAt)
	var exited, asked bool
	for pause := tick; ; {
		select {
		case report.Status = <-exit:
			exited = true
		case o, open := <-orders:
			switch {
			case !open:
				orders, askAt, killAt = nil, at(time.Now()), at(time.Now())
			case o.Signal != 0 && !exited:
				t.pass(o.Signal)
			case o.Signal == 0 && (!asked || o.KillAt.Before(killAt.Time)):
				askAt, killAt = at(o.AskAt), at(o.KillAt)
			}
		case <-time.After(pause):
		}

		switch {
		case exited && t.empty():
			report.Clean = true
			return report
		case !asked && (exited || askAt.reached()):
			// What a command leaves behind would go on using the resource, so it gets the same grace and no more.
			if graceEnds := at(time.Now().Add(killAt.Sub(askAt.Time))); graceEnds.Before(killAt.Time) {
				killAt = graceEnds
			}
			asked, report.Stopped, pause = true, !exited, tick
			t.ask()
		case !asked:
			pause = min(time.Until(askAt.Time), 250*time.Millisecond)
		case killAt.reached():
			if t.kill(); time.Since(killAt.Time) > killPatience {
				return report
			}
		}
	}
}
