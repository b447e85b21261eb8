//go:build unix

package postgres

import (
	"bytes"
	"errors"
	"io"
	"os"
	"syscall"
)

const (
	logFile    = "postgres.log"
	maxLogSize = 4 << 20
	// maxLogQuote bounds how much of the log an error repeats.
	maxLogQuote = 2 << 10
)

// openLog opens the server's output. It is a file and not a pipe, because the server can outlive the process that started it.
func (c *cluster) openLog() (*os.File, error) {
	return os.OpenFile(c.path(logFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND|syscall.O_NOFOLLOW, 0o600)
}

func (c *cluster) logSize() int64 {
	info, err := os.Stat(c.path(logFile))
	if err != nil {
		return 0
	}
	return info.Size()
}

// trimLog moves the end of a full log aside. It copies and truncates, because the server keeps the file open.
func (c *cluster) trimLog() {
	if c.logSize() <= maxLogSize {
		return
	}
	older := c.logTail(0, maxLogSize)
	if err := errors.Join(os.Truncate(c.path(logFile), 0), os.WriteFile(c.path(logFile+".1"), older, 0o600)); err != nil {
		c.log.Warn("cannot trim the embedded PostgreSQL's log", "error", err)
	}
}

func (c *cluster) logSince(offset int64) []byte {
	return bytes.TrimSpace(c.logTail(offset, maxLogQuote))
}

// logTail returns at most the last limit bytes of the log, from no earlier than offset, or as much as can be read.
func (c *cluster) logTail(offset, limit int64) []byte {
	file, err := os.Open(c.path(logFile))
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }()
	text, _ := io.ReadAll(io.NewSectionReader(file, max(offset, c.logSize()-limit), limit))
	return text
}
