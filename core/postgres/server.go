//go:build unix

package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"github.com/lib/pq"
)

const (
	// startTimeout allows for replaying a full write-ahead log on a slow disk.
	startTimeout   = 30 * time.Minute
	slowStartAfter = 5 * time.Second
	stopTimeout    = time.Minute
)

// running reports whether any of the server's processes is alive. Unlike a process id, the lock is never stale.
func (c *cluster) running() (bool, error) { return isLocked(c.path(runningLockFile), shared) }

// run returns once the server accepts connections, starting it if need be. The caller holds the control lock.
// A server found alive may be ready, recovering or on its way out, so it is watched until it answers or is gone.
func (c *cluster) run(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	defer time.AfterFunc(slowStartAfter, func() {
		c.log.Info("waiting for the embedded PostgreSQL", "log", c.path(logFile))
	}).Stop()

	launched, logStart := false, int64(0)
	err := poll(ctx, func() (bool, error) {
		running, err := c.running()
		switch {
		case err != nil:
			return false, err
		case running:
			return c.answers(ctx)
		case launched:
			return false, fmt.Errorf("it stopped with: %s", c.logSince(logStart))
		}
		c.trimLog()
		launched, logStart = true, c.logSize()
		return false, c.launch(ctx)
	})
	if err != nil {
		return fmt.Errorf("start the embedded PostgreSQL in %s: %w", c.dir, err)
	}
	return nil
}

// answers reports whether the server accepts a connection, and fails on a refusal that waiting will not cure.
func (c *cluster) answers(ctx context.Context) (bool, error) {
	db, err := Open(ctx, c.url, PoolOptions{MaxConns: 1})
	if err == nil {
		return true, db.Close()
	}
	// Class 57 covers starting up and shutting down. Class 53 covers having no connection to spare.
	if refusal, ok := errors.AsType[*pq.Error](err); ok && refusal.Code.Class() != "57" && refusal.Code.Class() != "53" {
		return false, err
	}
	return false, nil
}

func (c *cluster) launch(ctx context.Context) error {
	major, err := c.major()
	if err != nil {
		return err
	}
	programs, err := c.finder.find(ctx, major)
	if err != nil {
		return err
	}

	running, err := waitLock(ctx, c.path(runningLockFile), exclusive)
	if err != nil {
		return err
	}
	// Closed and not released: the server's processes inherit the lock and keep it.
	defer func() { _ = running.file.Close() }()
	if err := c.removeStaleFiles(); err != nil {
		return err
	}

	program, args := programs.path("postgres"), serverArgs(c.settings)
	if c.command(ctx, program, clusterDir, running, "-C", "default_toast_compression", lz4Setting).Run() == nil {
		args = append([]string{lz4Setting}, args...)
	}

	output, err := c.openLog()
	if err != nil {
		return err
	}
	defer func() { _ = output.Close() }()
	server := c.command(context.WithoutCancel(ctx), program, clusterDir, running, args...)
	server.Stdout, server.Stderr = output, output
	if err := server.Start(); err != nil {
		return err
	}
	go func() { _ = server.Wait() }()
	return nil
}

// removeStaleFiles clears what a killed server left. PostgreSQL would refuse to start while the process id in them
// belongs to a zombie or, after a reboot, to another process.
func (c *cluster) removeStaleFiles() error {
	if pid, socket := c.readPIDFile(); pid != 0 && socket != "" && socket != socketDir {
		return nil // Someone started that server by hand, without our lock, so PostgreSQL must judge.
	}
	for _, name := range []string{pidFile, socketFile + ".lock"} {
		if err := c.home.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// readPIDFile returns the postmaster's process id and socket directory, each zero until it has been written.
func (c *cluster) readPIDFile() (pid int, socket string) {
	text, _ := c.home.ReadFile(pidFile)
	lines := strings.Split(string(text), "\n")
	pid, _ = strconv.Atoi(lines[0])
	if len(lines) > 4 {
		socket = lines[4]
	}
	return pid, socket
}

// stop returns once the server's last process has ended. The caller holds the control lock.
func (c *cluster) stop(ctx context.Context) error {
	// SIGINT ends the sessions and writes a checkpoint. SIGQUIT skips the checkpoint; the next start replays the log.
	var err error
	for _, signal := range []string{"INT", "QUIT"} {
		if err = c.stopWith(ctx, signal); err == nil {
			return nil
		}
	}
	return fmt.Errorf("stop the embedded PostgreSQL in %s: %w", c.dir, err)
}

func (c *cluster) stopWith(ctx context.Context, signal string) error {
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	signalled := 0
	return poll(ctx, func() (bool, error) {
		if running, err := c.running(); !running {
			return true, err
		}
		if pid, _ := c.readPIDFile(); pid > 1 && pid != signalled {
			// The account can write that file, so the signal is sent with its rights and not with root's.
			// A failure means that the postmaster has already gone.
			_ = c.account.command(ctx, "/bin/sh", "-c", `kill -s "$0" "$1"`, signal, strconv.Itoa(pid)).Run()
			signalled = pid
		}
		return false, nil
	})
}
