package keeper

import (
	"errors"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

var passed = []os.Signal{os.Interrupt, syscall.SIGTERM}

// Start runs a command on this process's standard streams.
func Start(cmd *exec.Cmd, deadline Deadline) (*Command, error) {
	// This process joins the job itself, so the command is in it from its first instruction.
	// The handle closes when this process ends, however it ends, and that kills the rest.
	handle, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(handle, windows.JobObjectExtendedLimitInformation, uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err = errors.Join(err, windows.AssignProcessToJobObject(handle, windows.CurrentProcess())); err != nil {
		return nil, err
	}
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	exit, orders, done, ended := make(chan int, 1), make(chan order), make(chan Report, 1), make(chan struct{})
	go func() {
		_ = cmd.Wait() // The exit code says what it would.
		exit <- cmd.ProcessState.ExitCode()
	}()
	go func() {
		done <- keep(job(handle), exit, orders, deadline)
		close(ended)
	}()
	return &Command{done, func(o order) {
		select {
		case orders <- o:
		case <-ended:
		}
	}}, nil
}

// Pass does nothing, since the console gives its events to the command too.
func (c *Command) Pass(os.Signal) {}

// Main has no use on Windows.
func Main([]string) error { return errors.ErrUnsupported }

type job windows.Handle

func (job) pass(syscall.Signal) {}

// ask kills, since Windows has no way to ask that spares the rest of the console.
func (j job) ask() { j.kill() }

func (j job) kill() {
	for _, pid := range j.others() {
		if process, err := windows.OpenProcess(windows.PROCESS_TERMINATE, false, uint32(pid)); err == nil {
			_ = windows.TerminateProcess(process, 1) // One that survives is tried again.
			_ = windows.CloseHandle(process)
		}
	}
}

func (j job) empty() bool { return len(j.others()) == 0 }

func (j job) others() []uintptr {
	var list struct {
		assigned, listed uint32
		pids             [1024]uintptr
	}
	// With more processes than fit, it fails but lists those that do.
	_ = windows.QueryInformationJobObject(windows.Handle(j), windows.JobObjectBasicProcessIdList, uintptr(unsafe.Pointer(&list)), uint32(unsafe.Sizeof(list)), nil)
	return slices.DeleteFunc(list.pids[:list.listed], func(pid uintptr) bool { return int(pid) == os.Getpid() })
}
