package human

import (
	"net/mail"
	"strings"
	"unicode/utf8"

	"postmq/core"
)

// maxEmailBytes is the longest address that SMTP can carry.
const maxEmailBytes = 254

// Email is an address in the one form in which it is stored and compared.
type Email string

// ParseEmail trims an address and folds it to lower case. Its refusal names the field.
func ParseEmail(field, text string) (Email, error) {
	email := strings.ToLower(strings.TrimSpace(text))
	if len(email) <= maxEmailBytes && utf8.ValidString(text) {
		// The parser also takes "Name <address>", which is more than an address.
		if parsed, err := mail.ParseAddress(email); err == nil && parsed.Address == email {
			return Email(email), nil
		}
	}
	return "", core.Malformed(field, "must be an email address, such as you@example.com")
}
