package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"postmq/core"
)

const keyFile = "secret.key"

// keptKey returns the data directory's key, making it on first use.
func keptKey(dataDir string) (core.SecretKey, error) {
	// The key is always written before the database. Looking in the other order
	// means that a process in the middle of both is never taken for a lost key.
	exists, err := hasDatabase(dataDir)
	if err != nil {
		return core.SecretKey{}, err
	}
	path := filepath.Join(dataDir, keyFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if exists {
			return core.SecretKey{}, fmt.Errorf("%s holds a database but no %s, and no credential would work under a new key; "+
				"restore the file, or give the key with --secret-key", dataDir, keyFile)
		}
		if err = writeKey(path); err == nil {
			text, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return core.SecretKey{}, fmt.Errorf("keep the secret key: %w", err)
	}
	key, err := core.ParseSecretKey(string(text))
	if err != nil {
		return core.SecretKey{}, fmt.Errorf("%s is damaged: restore it, or give the key with --secret-key", path)
	}
	return key, nil
}

// writeKey puts a new key at path, unless another process gets there first. A
// link, unlike a rename, never replaces a file, and shows none half written.
func writeKey(path string) error {
	dataDir := filepath.Dir(path)
	mode := fs.FileMode(0o700)
	if os.Geteuid() == 0 && runtime.GOOS != "linux" {
		mode = 0o711 // There, PostgreSQL's own account must be able to pass through.
	}
	if err := os.MkdirAll(dataDir, mode); err != nil {
		return err
	}
	draft, err := os.CreateTemp(dataDir, keyFile+".*") // Its mode is 0600.
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = fmt.Fprintln(draft, core.NewSecretKey().Reveal())
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	dir, err := os.Open(dataDir)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
