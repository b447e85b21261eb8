//go:build unix && !linux

package keeper

import (
	"fmt"
	"os/exec"
	"strings"
	"syscall"
)

// adoptOrphans does nothing: here an orphan is found only by its process group.
func adoptOrphans() {}

func attributes(group int) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pgid: group}
}

func processes() (all []process) {
	ps := exec.Command("/bin/ps", "-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid=", "-o", "stat=")
	table, _ := ps.Output() // The keeper may collect ps before Output does, and the table is whole all the same.
	for line := range strings.Lines(string(table)) {
		var p process
		var state string
		if _, err := fmt.Sscan(line, &p.pid, &p.parent, &p.group, &state); err == nil && p.pid != ps.Process.Pid {
			p.zombie = state[0] == 'Z'
			all = append(all, p)
		}
	}
	return all
}
