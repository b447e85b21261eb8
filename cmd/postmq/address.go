package main

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// origin is the scheme, host and port at which clients reach the server.
type origin struct{ url *url.URL }

func (o *origin) UnmarshalText(text []byte) error {
	u, err := url.Parse(strings.ToLower(strings.TrimSpace(string(text))))
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return errors.New("must be an http or https URL, such as https://postmq.example.com")
	case u.User != nil || strings.Trim(u.Path, "/") != "" || u.RawQuery != "" || u.Fragment != "":
		return errors.New("must end after the host and port, because PostMQ is served from the root")
	}
	// Browsers leave a default port out of Origin.
	o.url = &url.URL{Scheme: u.Scheme, Host: strings.TrimSuffix(u.Host, map[string]string{"http": ":80", "https": ":443"}[u.Scheme])}
	return nil
}

// origins is a list of origins as browsers spell them, parted by commas or spaces.
type origins struct{ list []string }

func (o *origins) UnmarshalText(text []byte) error {
	for _, item := range strings.Fields(strings.ReplaceAll(string(text), ",", " ")) {
		var one origin
		if one.UnmarshalText([]byte(item)) != nil || strings.Contains(item, "*") {
			return fmt.Errorf("%q is not an origin such as https://agents.example.com, with no path or wildcard", item)
		}
		o.list = append(o.list, one.url.String())
	}
	return nil
}

// originOf keeps the host that the operator typed, with the port that was bound.
func originOf(listen string, bound *net.TCPAddr, secure bool) (*url.URL, error) {
	if bound.IP.IsUnspecified() {
		return nil, fmt.Errorf("--listen %s is every address of this machine; say which one clients use with --public-url", listen)
	}
	host, _, err := net.SplitHostPort(listen)
	u := &url.URL{Scheme: "http", Host: net.JoinHostPort(strings.ToLower(host), strconv.Itoa(bound.Port))}
	if secure {
		u.Scheme = "https"
	}
	return u, err
}

// networks is a list of addresses and CIDR ranges, parted by commas or spaces.
type networks struct{ prefixes []netip.Prefix }

func (n *networks) UnmarshalText(text []byte) error {
	for _, item := range strings.Fields(strings.ReplaceAll(string(text), ",", " ")) {
		prefix, err := netip.ParsePrefix(item)
		if address, notAddress := netip.ParseAddr(item); notAddress == nil {
			prefix, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil {
			return fmt.Errorf("%q is not an IP address or a range such as 10.0.0.0/8", item)
		}
		n.prefixes = append(n.prefixes, prefix.Masked())
	}
	return nil
}
