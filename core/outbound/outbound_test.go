package outbound_test

import (
	"net/netip"
	"strings"
	"testing"

	"postmq/core/outbound"
)

// Nothing here is dialled: Permits only compares addresses.
func TestPermits(t *testing.T) {
	t.Parallel()
	trusting := outbound.Policy{Allow: []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16")}}
	for _, c := range []struct {
		policy    outbound.Policy
		want      bool
		addresses string
	}{
		{outbound.Policy{}, true, "8.8.8.8 172.32.0.1 100.128.0.1 ::ffff:8.8.8.8 2606:4700::1"},
		{outbound.Policy{}, false, `0.0.0.0 127.0.0.1 127.9.9.9 10.1.0.1 172.16.0.1 192.168.1.1 169.254.0.1 100.64.0.1 198.18.0.1 224.0.0.1
			255.255.255.255 :: ::1 fe80::1 fe80::1%eth0 fd00::1 ff02::1 ::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::10.0.0.1 2002:a00:1:: 2001::1`},
		{trusting, true, "10.1.0.1 ::ffff:10.1.0.1 8.8.8.8"},
		{trusting, false, "10.2.0.1 127.0.0.1"},
	} {
		for address := range strings.FieldsSeq(c.addresses) {
			if got := c.policy.Permits(netip.MustParseAddr(address)); got != c.want {
				t.Errorf("allowing %v, %s is permitted: %t", c.policy.Allow, address, got)
			}
		}
	}
	if trusting.Permits(netip.Addr{}) {
		t.Error("the zero address is permitted")
	}
}
