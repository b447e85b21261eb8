package webhook

import (
	"net/netip"
	"net/url"
	"strconv"

	"postmq/core"
)

// CheckURL returns a URL in the form that is stored, or says why nothing could be
// delivered to it. It looks up no name: a name's address is checked at each dial.
// Its refusals never repeat the URL, which may be a secret.
func (c Config) CheckURL(text string) (string, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Hostname() == "" {
		return "", core.Malformed("url", "must be an https URL, such as https://example.com/hooks/postmq")
	}
	address, notAddress := netip.ParseAddr(u.Hostname())
	refused := notAddress == nil && !c.policy(u.Scheme).Permits(address)
	port, notPort := strconv.ParseUint(u.Port(), 10, 16)
	switch {
	case u.User != nil:
		return "", core.Malformed("url", "must not hold a user name or password; have the receiver check the signature instead")
	case u.Port() != "" && (notPort != nil || port == 0):
		return "", core.Malformed("url", "must have a port from 1 to 65535")
	case u.Scheme == "http" && (refused || len(c.AllowNetworks) == 0):
		return "", core.Malformed("url", "must use https, unless the operator lists its network in --webhook-allow-networks")
	case refused:
		return "", core.Malformed("url", "is not on the public internet; the operator can list its network in --webhook-allow-networks")
	}
	u.Fragment = ""
	return u.String(), nil
}

func originOf(stored string) string {
	u, err := url.Parse(stored)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + u.Host
}
