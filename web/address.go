package web

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"github.com/realclientip/realclientip-go"
	"golang.org/x/time/rate"
)

// addresses finds the client's address, which the failure throttle counts by.
type addresses struct {
	proxies   []netip.Prefix
	forwarded realclientip.Strategy
	log       *slog.Logger
	warning   rate.Sometimes
}

func newAddresses(proxies []netip.Prefix, log *slog.Logger) (*addresses, error) {
	names := make([]string, len(proxies))
	for i, proxy := range proxies {
		names[i] = proxy.String()
	}
	ranges, err := realclientip.AddressesAndRangesToIPNets(names...)
	if err != nil {
		return nil, fmt.Errorf("trusted proxies: %w", err)
	}
	// One header only: a proxy passes on, unchecked, those that it does not write.
	forwarded, err := realclientip.NewRightmostTrustedRangeStrategy("X-Forwarded-For", ranges)
	return &addresses{proxies: proxies, forwarded: forwarded, log: log, warning: rate.Sometimes{Interval: 10 * time.Minute}}, err
}

// of also reports whether the request has forwarding headers that were not believed.
func (a *addresses) of(r *http.Request) (client netip.Addr, ignored bool) {
	remote, _ := netip.ParseAddrPort(r.RemoteAddr) // Invalid over a Unix socket, which has no address.
	peer := plain(remote.Addr())
	if slices.ContainsFunc(a.proxies, func(proxy netip.Prefix) bool { return proxy.Contains(peer) }) {
		if client, err := netip.ParseAddr(a.forwarded.ClientIP(r.Header, r.RemoteAddr)); err == nil {
			return plain(client), false
		}
	} else if r.Header["X-Forwarded-For"] != nil || r.Header["Forwarded"] != nil || r.Header["X-Real-Ip"] != nil {
		a.warning.Do(func() {
			a.log.WarnContext(r.Context(), "ignoring forwarding headers from an untrusted peer; if it is your proxy, add it to --trusted-proxies", "peer", peer)
		})
		return peer, true
	}
	return peer, false
}

func plain(addr netip.Addr) netip.Addr { return addr.Unmap().WithZone("") }
