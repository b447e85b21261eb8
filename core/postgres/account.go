//go:build unix

package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"strconv"
	"syscall"
)

// accountNames are tried in order. Any process of the chosen account can reach the database, so the one least likely
// to be shared comes first.
var accountNames = []string{"postmq", "postgres", "_postgres", "nobody"}

// account is who runs PostgreSQL's programs, which refuse to run as root. Its zero value is the current user.
type account struct{ credential *syscall.Credential }

// chooseAccount keeps to the owner of home, the cluster's directory, once that exists.
func chooseAccount(home string) (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	if info, err := os.Lstat(home); err == nil {
		if uid, gid := owner(info); uid != 0 {
			return account{&syscall.Credential{Uid: uid, Gid: gid}}, nil
		}
	}
	for _, name := range accountNames {
		u, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, uidErr := strconv.ParseUint(u.Uid, 10, 32)
		gid, gidErr := strconv.ParseUint(u.Gid, 10, 32)
		if uidErr == nil && gidErr == nil && uid != 0 {
			return account{&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, nil
		}
	}
	return account{}, errors.New("PostgreSQL does not run as root, and there is no unprivileged account for it: " +
		"create a user named postmq, run as another user, or use --database-url")
}

// checkDataDir refuses a data directory in which someone else could replace the secret key.
func (a account) checkDataDir(dir string) error {
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	uid, gid := owner(info)
	switch mode, other := info.Mode(), a.credential; {
	case mode&0o002 != 0, other != nil && gid == other.Gid && mode&0o020 != 0:
		return fmt.Errorf("other users can write to the data directory %s: "+
			"make it private with chmod 700, or name a new directory inside it", dir)
	case other != nil && uid == other.Uid:
		return fmt.Errorf("the data directory %s belongs to user %s: run postmq as that user, not as root",
			dir, userName(uid))
	}
	return nil
}

// command prepares a program to run under the account.
func (a account) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = "/"
	// Our own environment may hold secrets, and PG variables meant for another server.
	cmd.Env = []string{"PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC"}
	if libraries, ok := os.LookupEnv("LD_LIBRARY_PATH"); ok {
		cmd.Env = append(cmd.Env, "LD_LIBRARY_PATH="+libraries)
	}
	// In a session of its own it gets no Ctrl-C from the terminal, and so outlasts the requests still draining.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: a.credential}
	return cmd
}

func owner(info fs.FileInfo) (uid, gid uint32) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Uid, stat.Gid
}

func userName(uid uint32) string {
	id := strconv.FormatUint(uint64(uid), 10)
	if u, err := user.LookupId(id); err == nil {
		return u.Username
	}
	return id
}
