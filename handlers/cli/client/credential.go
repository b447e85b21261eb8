package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Credential is what a client presents.
type Credential interface {
	// Bearer returns the secret. Given one that the server has just refused, it
	// returns another if it can get one.
	Bearer(ctx context.Context, refused string) (string, error)
}

// Static is a credential that an administrator issued.
type Static string

// Bearer implements Credential.
func (s Static) Bearer(context.Context, string) (string, error) { return string(s), nil }

// FindCredential returns the static credential if there is one, or else the server's login.
func FindCredential(server *Server) (Credential, error) {
	if static, _, err := FindStatic(); static != "" || err != nil {
		return static, err
	}
	return NewLogin(server)
}

const maxCredentialBytes = 4096

// FindStatic returns the static credential, or "", and names the place that it is in.
func FindStatic() (credential Static, source string, err error) {
	source = "POSTMQ_CREDENTIAL"
	secret := os.Getenv(source)
	if secret == "" {
		// The variable is named in place of its path, in case it holds the secret itself.
		source = "the file in POSTMQ_CREDENTIAL_FILE"
		path := os.Getenv("POSTMQ_CREDENTIAL_FILE")
		if path == "" {
			if path, err = configPath("credential"); err != nil {
				return "", "", err
			}
			source = path
		}
		file, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) && source == path {
			return "", "", nil
		}
		var content []byte
		if err == nil {
			defer file.Close()
			content, err = ReadText(file, maxCredentialBytes)
		}
		if failed, ok := errors.AsType[*fs.PathError](err); ok {
			err = failed.Err
		}
		if err != nil {
			return "", source, SignedOut(fmt.Sprintf("cannot read %s: %v", source, err))
		}
		secret = string(content)
	}
	secret = strings.TrimSpace(secret)
	if secret == "" || strings.ContainsFunc(secret, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", source, SignedOut(source + " must hold one credential, pmq_…, and nothing else")
	}
	return Static(secret), source, nil
}

// ReadText reads at most limit bytes of UTF-8, or of the UTF-16 that Windows shells write.
func ReadText(r io.Reader, limit int64) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), limit+1))
	if int64(len(content)) > limit {
		return nil, fmt.Errorf("it is larger than %d KiB", limit>>10)
	}
	return content, err
}

// configPath is the same on every system, because other PostMQ clients read the credential there.
func configPath(name string) (string, error) {
	home, err := os.UserHomeDir()
	if err != nil {
		return "", SignedOut(fmt.Sprintf("%v, so set POSTMQ_CREDENTIAL or POSTMQ_CREDENTIAL_FILE", err))
	}
	return filepath.Join(home, ".config", "postmq", name), nil
}
