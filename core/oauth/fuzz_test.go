package oauth

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"postmq/core"
)

var (
	plainASCII  = regexp.MustCompile(`^[!-~]+$`)
	description = regexp.MustCompile(`^[ !#-\[\]-~]+$`)
)

func FuzzRedirect(f *testing.F) {
	f.Add("http://localhost/callback", "http://localhost:58135/callback")
	f.Add("http://[::1]/", "http://[::1]:1@a.example/")
	f.Add("https://a.example/cb?x=1", "https://a.example:444/cb?x=1")
	f.Add("cursor://a/b", "cursor://a/b")
	f.Add("app://%FF/", "app://%FF/")
	f.Fuzz(func(t *testing.T, registered, given string) {
		own, err := parseRedirect(registered)
		if err != nil {
			return
		}
		if shown := Destination(registered); !plainASCII.MatchString(shown) {
			t.Fatalf("%q is shown as %q", registered, shown)
		}
		if !redirectMatches(registered, given) {
			return
		}
		back, err := url.Parse((&Authorization{RedirectURI: given}).answer(url.Values{"code": {"x"}}))
		if err != nil || back.Scheme != own.Scheme || back.Hostname() != own.Hostname() || !strings.HasSuffix(back.RawQuery, "code=x") {
			t.Fatalf("%q lets a code go to %v: %v", registered, back, err)
		}
		if given != registered && !IsLoopback(back.Hostname()) {
			t.Fatalf("%q matches %q", given, registered)
		}
	})
}

func FuzzMetadata(f *testing.F) {
	f.Add([]byte(`{"client_name": "a\u0000\u202eb", "redirect_uris": ["http://localhost/cb"], "grant_types": null}`))
	f.Add([]byte(`{"grant_types": ["` + GrantDevice + `"], "token_endpoint_auth_methods_supported": ["none"]}`))
	f.Add([]byte(`{"redirect_uris": [1]}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		m, err := parseMetadata(body)
		if err != nil {
			if refusal, ok := errors.AsType[*Error](err); !ok || !description.MatchString(refusal.Description) {
				t.Fatalf("refused with %q", err)
			}
			return
		}
		if m.Name == "" || utf8.RuneCountInString(m.Name) > maxNameLength || strings.ContainsAny(m.Name, "\x00\n\u202e") {
			t.Fatalf("the name is %q", m.Name)
		}
		if _, err := core.Marshal(m); err != nil {
			t.Fatal(err)
		}
	})
}
