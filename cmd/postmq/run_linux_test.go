package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

func TestRunStopsAProcessThatDetached(t *testing.T) {
	y := openYard(t)
	if child := y.client().under(t, "db", `setsid sleep 600 & echo "pid=$!."`).exits(0, "").child(); !gone(child) {
		t.Error("a process in a session of its own outlived the claim")
	}
}

func TestRunOnATerminal(t *testing.T) {
	y := openYard(t)
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	must(err)
	defer keyboard.Close()
	must(unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(keyboard.Fd()), unix.TIOCGPTN)
	must(err)
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	must(err)

	const script = `trap 'echo interrupted; exit 9' INT; read name; echo "hello $name"; read more`
	p := &process{t: t, cmd: exec.CommandContext(t.Context(), os.Args[0], "run", "--resource", "db", "--", "sh", "-c", script), exited: make(chan struct{})}
	p.cmd.Env = append(y.client(), asProgram+"=1", "GORACE=atexit_sleep_ms=0", "PATH="+os.Getenv("PATH"))
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Stderr = terminal, terminal, &p.stderr
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	must(p.cmd.Start())
	must(terminal.Close())
	go func() { _, _ = io.Copy(&p.stdout, keyboard) }() // It ends in an error when the terminal closes.
	go func() {
		_ = p.cmd.Wait() // The exit code says what it would.
		close(p.exited)
	}()

	_, err = keyboard.WriteString("world\n")
	must(err)
	p.awaits("hello world")
	_, err = keyboard.WriteString("\x03")
	must(err)
	p.exits(9, "").awaits("interrupted")
	y.hasClaims(1, `state = 'released'`)
}
