package page_test

import (
	"net/url"
	"strings"
	"testing"

	"postmq/handlers/dashboard/page"
)

// FuzzLocal resolves the result as a browser does, which drops tabs and line
// ends and reads a backslash as a slash.
func FuzzLocal(f *testing.F) {
	for _, seed := range []string{
		"", "/", "/audit?type=a//b", "//example.com", `/\example.com`, "/\t/example.com", " //example.com", "https://example.com",
		"javascript:alert(1)", "/.//example.com", "/%2f/example.com", "/\r\nSet-Cookie: a=b", "/\u2028/example.com",
	} {
		f.Add(seed)
	}
	base := &url.URL{Scheme: "https", Host: "postmq.example.com", Path: "/login"}
	asBrowser := strings.NewReplacer("\t", "", "\r", "", "\n", "", `\`, "/", "%", "%25")
	f.Fuzz(func(t *testing.T, address string) {
		local := page.Local(address)
		if local != address && local != "/" || strings.ContainsAny(local, "\r\n") {
			t.Fatalf("%q became %q", address, local)
		}
		read := asBrowser.Replace(local)
		if resolved, err := base.Parse(read); err != nil || strings.HasPrefix(read, "//") || resolved.Scheme != base.Scheme || resolved.Host != base.Host {
			t.Fatalf("%q leads to %v, %v", address, resolved, err)
		}
	})
}
