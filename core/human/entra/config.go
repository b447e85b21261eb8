package entra

import (
	"errors"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
)

// Config describes an app registration.
type Config struct {
	// Tenants is the allowlist.
	Tenants                []GUID
	ClientID, ClientSecret string
	Authority              Authority
}

// GUID is the id of a tenant or of a user, in lower case.
type GUID string

var guidPattern = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// UnmarshalText refuses a domain, "common" and "organizations", which name no one tenant for good.
func (g *GUID) UnmarshalText(text []byte) error {
	id := strings.ToLower(strings.Trim(string(text), "{} \t\r\n"))
	if !guidPattern.MatchString(id) {
		return errors.New("must be a GUID, such as the Directory (tenant) ID on the app registration's overview")
	}
	*g = GUID(id)
	return nil
}

// Authority is the origin of a Microsoft cloud's sign-in service.
type Authority string

// UnmarshalText refuses plain HTTP beyond this machine, since the client secret is sent there.
func (a *Authority) UnmarshalText(text []byte) error {
	origin := strings.ToLower(strings.TrimRight(strings.TrimSpace(string(text)), "/"))
	if u, err := url.Parse(origin); err == nil && u.Host != "" && origin == u.Scheme+"://"+u.Host {
		address, _ := netip.ParseAddr(u.Hostname()) // A name is no loopback address.
		if u.Scheme == "https" || u.Scheme == "http" && (address.IsLoopback() || u.Hostname() == "localhost") {
			*a = Authority(origin)
			return nil
		}
	}
	return errors.New("must be an https URL with no path, such as https://login.microsoftonline.us")
}
