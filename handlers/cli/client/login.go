package client

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"
	"github.com/natefinch/atomic"

	"postmq/core/oauth"
)

const (
	// refreshAhead spares the server a 401, which would count against this address.
	refreshAhead   = time.Minute
	refreshTimeout = 30 * time.Second
)

// Login is the tokens that `postmq login` keeps for one server. Any number of
// processes may share them.
type Login struct {
	server *Server
	path   string
}

// stored is the content of a login's file.
type stored struct {
	Server       string    `json:"server"`
	ClientID     string    `json:"client_id"`
	AccessToken  string    `json:"access_token"`
	ExpiresAt    time.Time `json:"expires_at"`
	RefreshToken string    `json:"refresh_token"`
	// Spent is saved before the refresh token is sent. If the answer is lost, nobody sends it again.
	Spent bool `json:"spent,omitzero"`
}

// NewLogin returns the server's login, which may not exist yet.
func NewLogin(server *Server) (*Login, error) {
	dir, err := configPath("logins")
	name := sha256.Sum256([]byte(server.url))
	return &Login{server, filepath.Join(dir, fmt.Sprintf("%x.json", name[:16]))}, err
}

// Bearer implements Credential.
func (l *Login) Bearer(ctx context.Context, refused string) (string, error) {
	usable := func(s stored) bool { return s.AccessToken != refused && time.Until(s.ExpiresAt) > refreshAhead }
	s, err := l.read()
	if err != nil || usable(s) {
		return s.AccessToken, err
	}
	err = l.locked(ctx, func() (err error) {
		// Whoever held the lock before has probably refreshed.
		if s, err = l.read(); err != nil || usable(s) {
			return err
		}
		s, err = l.refresh(ctx, s)
		return err
	})
	return s.AccessToken, err
}

func (l *Login) refresh(ctx context.Context, s stored) (stored, error) {
	ended := SignedOut(fmt.Sprintf("the login to %s has ended; run postmq login", l.server))
	if s.Spent {
		return s, ended
	}
	// A refresh with no answer ends the login, so none is sent towards a server that is away.
	if _, err := l.server.fetch(ctx, Request{Method: http.MethodGet, Path: "/.well-known/oauth-authorization-server"}, ""); err != nil {
		return s, err
	}
	spent := s
	spent.Spent = true
	if err := l.write(spent); err != nil {
		return s, err
	}

	// An interrupt waits for the answer, which holds the only copy of the next token.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), refreshTimeout)
	defer cancel()
	next, err := l.exchange(ctx, s.ClientID, url.Values{"grant_type": {oauth.GrantRefresh}, "refresh_token": {s.RefreshToken}})
	switch {
	case err == nil:
		return next, l.write(next)
	case neverSent(err), Status(err) == http.StatusTooManyRequests, oauthCode(err) == oauth.TemporarilyUnavailable:
		return s, errors.Join(err, l.write(s))
	}
	return s, SignedOut(fmt.Sprintf("%s (%v)", ended, err))
}

func (l *Login) exchange(ctx context.Context, clientID string, form url.Values) (stored, error) {
	form.Set("client_id", clientID)
	tokens, err := decoded[oauth.Tokens](ctx, l.server, formRequest("/oauth/token", form))
	return stored{
		Server: l.server.url, ClientID: clientID, AccessToken: tokens.AccessToken, RefreshToken: tokens.RefreshToken,
		ExpiresAt: time.Now().Add(time.Duration(tokens.ExpiresIn) * time.Second),
	}, err
}

// locked locks a file of its own, because each write replaces the login's.
func (l *Login) locked(ctx context.Context, work func() error) error {
	if err := os.MkdirAll(filepath.Dir(l.path), 0o700); err != nil {
		return err
	}
	lock := flock.New(l.path + ".lock")
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	return work()
}

func (l *Login) read() (s stored, err error) {
	content, err := os.ReadFile(l.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return s, SignedOut(fmt.Sprintf("no credential for %s; run postmq login, or set POSTMQ_CREDENTIAL", l.server))
	case err == nil && json.Unmarshal(content, &s) != nil:
		return s, SignedOut(l.path + " is damaged; run postmq login")
	}
	return s, err
}

// write makes a file of mode 0600.
func (l *Login) write(s stored) error {
	content, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return atomic.WriteFile(l.path, bytes.NewReader(content))
}
