package claim

import (
	"regexp"
	"strings"

	"golang.org/x/text/unicode/norm"

	"postmq/core"
)

var deviceUUID = regexp.MustCompile(`^(?:([a-z]+)-)?\{?([0-9a-f]{8})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{12})\}?$`)

// canonicalKey gives every spelling of one identity the same form, since two
// records for one thing would let two agents hold it.
func canonicalKey(kind, key string) (string, error) {
	key = norm.NFC.String(core.Fold(strings.Join(strings.Fields(core.Redact(key)), " ")))
	if key == "" {
		return "", IdentityInvalid.Errorf("identity_key is required.")
	}
	if kind != "device_uuid" {
		return key, nil
	}
	parts := deviceUUID.FindStringSubmatch(key)
	if parts == nil {
		return "", IdentityInvalid.Errorf("A device_uuid must be a UUID, with or without a prefix such as GPU-.")
	}
	// Drivers give one digit over and over, usually 0 or f, when they know no id.
	if digits := strings.Join(parts[2:], ""); strings.Trim(digits, digits[:1]) == "" {
		return "", IdentityInvalid.Errorf("That UUID is a placeholder, which many devices share. Register the device under a logical identity.")
	}
	return strings.Join(parts[2:], "-"), nil
}
