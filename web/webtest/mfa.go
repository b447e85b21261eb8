package webtest

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pquerna/otp/totp"
)

// Authenticator is what a person keeps after turning MFA on.
type Authenticator struct {
	Secret        string
	RecoveryCodes []string

	t testing.TB
}

// Code returns what the app shows at a time.
func (a Authenticator) Code(at time.Time) string {
	a.t.Helper()
	code, err := totp.GenerateCode(a.Secret, at)
	check(a.t, err)
	return code
}

// EnrolMFA turns MFA on through the pages, for someone whose password is
// OwnerPassword. That signs them out.
func (v *Visitor) EnrolMFA(now time.Time) Authenticator {
	v.t.Helper()
	offer := v.Post("/step-up", "password", OwnerPassword, "next", "/security/mfa").Follow()
	a := Authenticator{Secret: offer.Copyable(), t: v.t}
	a.RecoveryCodes = strings.Fields(v.Post("/security/mfa", "code", a.Code(now)).HasStatus(200).Copyable())
	return a
}

var copyable = regexp.MustCompile(`<code data-copy-source>([^<]*)`)

// Copyable returns the HTML of the page's first block with a copy button.
func (p Page) Copyable() string {
	p.t.Helper()
	match := copyable.FindStringSubmatch(p.HTML)
	if match == nil {
		p.t.Fatalf("the page (status %d) has nothing to copy:\n%s", p.Status, p.main())
	}
	return match[1]
}
