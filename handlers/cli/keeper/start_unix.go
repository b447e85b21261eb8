//go:build unix

package keeper

import (
	"encoding/gob"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

var passed = []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2}

// task is the first thing that a keeper is sent.
type task struct {
	Path      string
	Args, Env []string
	// Group is the process group to join, or 0 for a new one.
	Group int
	Deadline
}

// Start runs a command, of which it reads the path, the arguments and the environment, on this process's standard streams.
func Start(cmd *exec.Cmd, deadline Deadline) (*Command, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// The keeper inherits its end under whatever number it has, so that the command gets every descriptor that we got.
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, err
	}
	syscall.CloseOnExec(pair[0])
	defer syscall.Close(pair[1])
	line := os.NewFile(uintptr(pair[0]), "keeper")

	adoptOrphans()
	keeper := exec.Command(self, Argument, strconv.Itoa(pair[1])) //nolint:gosec,noctx // It is this program, and must outlive any context.
	keeper.Stdin, keeper.Stdout, keeper.Stderr = os.Stdin, os.Stdout, os.Stderr
	// In a group of its own, nothing that stops or kills our job reaches it.
	keeper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := keeper.Start(); err != nil {
		return nil, err
	}
	first := task{Path: cmd.Path, Args: cmd.Args, Env: cmd.Environ(), Deadline: deadline}
	// As part of our job, the command can read the terminal, and the shell's job control covers it.
	if _, onTerminal := foreground(); onTerminal {
		first.Group = ownGroup()
	}
	// A send fails only if the keeper has ended, which Done reports.
	orders, done := gob.NewEncoder(line), make(chan Report, 1)
	_ = orders.Encode(first)
	go func() {
		var report Report
		err := gob.NewDecoder(line).Decode(&report)
		_ = keeper.Wait() // The report, or the lack of one, says how it ended.
		if err != nil {
			report = Report{Status: 128 + int(syscall.SIGKILL)}
			for until := time.Now().Add(killPatience); signalAll(0, syscall.SIGKILL) > 0 && time.Now().Before(until); {
				time.Sleep(tick)
			}
		}
		done <- report
	}()
	return &Command{done, func(o order) { _ = orders.Encode(o) }}, nil
}

// Pass gives the command a signal that this process got, unless the terminal has given it to both.
func (c *Command) Pass(received os.Signal) {
	number, _ := received.(syscall.Signal)
	if group, _ := foreground(); group != ownGroup() || number != syscall.SIGINT && number != syscall.SIGQUIT {
		c.send(order{Signal: number})
	}
}

func ownGroup() int {
	group, _ := unix.Getpgid(0) // It cannot fail for the caller itself.
	return group
}

// foreground returns the process group that has the controlling terminal, if there is a terminal.
func foreground() (group int, ok bool) {
	terminal, err := os.Open("/dev/tty")
	if err != nil {
		return -1, false
	}
	defer terminal.Close()
	group, err = unix.IoctlGetInt(int(terminal.Fd()), unix.TIOCGPGRP)
	return group, err == nil
}

// Main is the keeper's process. Its one argument is the descriptor that its orders come by.
func Main(args []string) error {
	if len(args) != 1 {
		return syscall.EINVAL
	}
	descriptor, err := strconv.Atoi(args[0])
	if err != nil {
		return err
	}
	syscall.CloseOnExec(descriptor)
	line := os.NewFile(uintptr(descriptor), "orders")
	received := gob.NewDecoder(line)
	var first task
	if err := received.Decode(&first); err != nil {
		return err
	}
	// A service manager signals every process at once, and the keeper has to be the last to go.
	Notify(make(chan os.Signal, 1))
	orders := make(chan order)
	go func() {
		defer close(orders)
		for o := (order{}); received.Decode(&o) == nil; o = (order{}) {
			orders <- o
		}
	}()
	_ = gob.NewEncoder(line).Encode(first.run(orders)) // A caller that was killed needs no report.
	return nil
}

func (t task) run(orders <-chan order) Report {
	if at(t.AskAt).reached() {
		return Report{Stopped: true, Clean: true}
	}
	adoptOrphans()
	// Linux takes the end of the thread that started a process for its parent's death.
	runtime.LockOSThread()
	process, err := os.StartProcess(t.Path, t.Args, &os.ProcAttr{Env: t.Env, Files: []*os.File{os.Stdin, os.Stdout, os.Stderr}, Sys: attributes(t.Group)})
	if err != nil {
		return Report{Clean: true, Failure: err.Error()}
	}
	f := &family{command: process.Pid}
	if t.Group == 0 {
		f.group = process.Pid
	}
	exit := make(chan int, 1)
	go f.reap(exit)
	return keep(f, exit, orders, t.Deadline)
}
