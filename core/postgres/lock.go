//go:build unix

package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
)

const (
	serveLockFile   = "serve.lock"
	usersLockFile   = "users.lock"
	controlLockFile = "control.lock"
	runningLockFile = "running.lock"
)

type lockMode int

const (
	shared    lockMode = syscall.LOCK_SH
	exclusive lockMode = syscall.LOCK_EX
)

// fileLock is a flock(2) lock. It lasts until it is released or the last process with the file open has ended.
type fileLock struct{ file *os.File }

// tryLock returns nil when another holder is in the way.
func tryLock(path string, mode lockMode) (*fileLock, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), int(mode)|syscall.LOCK_NB); err != nil {
		_ = file.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			return nil, nil
		}
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return &fileLock{file}, nil
}

func waitLock(ctx context.Context, path string, mode lockMode) (*fileLock, error) {
	var lock *fileLock
	err := poll(ctx, func() (_ bool, err error) {
		lock, err = tryLock(path, mode)
		return lock != nil, err
	})
	return lock, err
}

// isLocked reports whether a holder is in the way of a lock of this mode.
func isLocked(path string, mode lockMode) (bool, error) {
	lock, err := tryLock(path, mode)
	defer lock.release()
	return lock == nil && err == nil, err
}

// release does nothing to a nil or released lock.
func (l *fileLock) release() {
	if l == nil || l.file == nil {
		return
	}
	// Closing is not enough: a child between fork and exec has the file open too.
	_ = syscall.Flock(int(l.file.Fd()), syscall.LOCK_UN)
	_ = l.file.Close()
	l.file = nil
}
