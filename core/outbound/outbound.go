// Package outbound makes the HTTP requests whose URL someone else chose, so that
// the server cannot be used to reach the network that it stands in.
package outbound

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"syscall"
	"time"

	"code.dny.dev/ssrf"
)

// ErrPrivate refuses an address that is not on the public internet.
var ErrPrivate = errors.New("the address is not on the public internet")

// Policy says where requests may go. The zero Policy allows public addresses only.
type Policy struct {
	// Allow lists other networks that the operator trusts.
	Allow []netip.Prefix
	// AllowedOnly refuses public addresses too.
	AllowedOnly bool
	// TLS replaces the default settings, for a private certificate authority.
	TLS *tls.Config
}

var public = ssrf.New(ssrf.WithAnyPort())

// Permits reports whether a connection to the address is allowed.
func (p Policy) Permits(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	allowed := slices.ContainsFunc(p.Allow, func(network netip.Prefix) bool { return network.Contains(address) })
	return allowed || !p.AllowedOnly && address.IsValid() && public.SafeAddr(address) == nil
}

// Client returns a client that follows no redirect and uses no proxy. It checks
// each address as it dials, when a name can no longer resolve to another.
func (p Policy) Client(timeout time.Duration) *http.Client {
	// A dial and its handshake go on after their request has timed out, so each needs a limit of its own.
	dialer := &net.Dialer{Timeout: timeout, Control: func(_, address string, _ syscall.RawConn) error {
		if target, err := netip.ParseAddrPort(address); err != nil || !p.Permits(target.Addr()) {
			return ErrPrivate
		}
		return nil
	}}
	return &http.Client{
		Timeout:       timeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DialContext:            dialer.DialContext,
			TLSClientConfig:        p.TLS,
			TLSHandshakeTimeout:    timeout,
			IdleConnTimeout:        30 * time.Second,
			MaxIdleConns:           100,
			MaxIdleConnsPerHost:    16,
			MaxResponseHeaderBytes: 64 << 10,
		},
	}
}
