//go:build unix

package keeper

import (
	"errors"
	"os"
	"sync/atomic"
	"syscall"
)

// family is the keeper's descendants, and the command's process group if it has its own.
type family struct {
	command, group int
	childless      atomic.Bool
}

// reap collects the command, and the orphans that the keeper adopts.
func (f *family) reap(exit chan<- int) {
	for {
		var status syscall.WaitStatus
		switch pid, err := syscall.Wait4(-1, &status, 0, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			f.childless.Store(true)
			return
		case pid != f.command:
		case status.Signaled():
			exit <- 128 + int(status.Signal())
		default:
			exit <- status.ExitStatus()
		}
	}
}

func (f *family) pass(signal syscall.Signal) {
	target := f.command
	if f.group != 0 {
		target = -f.group
	}
	_ = syscall.Kill(target, signal) // It may have just ended.
}

func (f *family) ask() { signalAll(f.group, syscall.SIGTERM) }

func (f *family) kill() { signalAll(f.group, syscall.SIGKILL) }

func (f *family) empty() bool { return f.childless.Load() && signalAll(f.group, 0) == 0 }

// process is a line of the system's process table.
type process struct {
	pid, parent, group int
	zombie             bool
}

// signalAll signals this process's descendants, and a group's members and theirs. It returns how many live.
func signalAll(group int, signal syscall.Signal) (alive int) {
	var found []process
	children := map[int][]process{}
	for _, p := range processes() {
		if p.parent == os.Getpid() || group != 0 && p.group == group {
			found = append(found, p)
		} else {
			children[p.parent] = append(children[p.parent], p)
		}
	}
	for i := 0; i < len(found); i++ {
		p := found[i]
		found = append(found, children[p.pid]...)
		delete(children, p.pid)
		// A zombie is signalled too, since its other threads may still run.
		if err := syscall.Kill(p.pid, signal); !p.zombie && !errors.Is(err, syscall.ESRCH) {
			alive++
		}
	}
	return alive
}
