package human

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"
	"golang.org/x/text/unicode/norm"

	"postmq/core"
)

// The length of a password, in characters.
const (
	MinPasswordLength = 12
	MaxPasswordLength = 1024
)

// PasswordCost holds Argon2id's parameters.
type PasswordCost struct {
	MemoryKiB, Passes uint32
	Lanes             uint8
}

// defaultCost is RFC 9106's choice for when memory is shared with other work.
var defaultCost = PasswordCost{MemoryKiB: 64 << 10, Passes: 3, Lanes: 4}

// PasswordHash is an Argon2id hash as a PHC string, which carries its own
// parameters, so that the cost can rise without breaking stored hashes.
type PasswordHash string

// HashPassword checks a new password and hashes it. It is slow by design, so
// call it outside any transaction.
func (h *Human) HashPassword(ctx context.Context, password string) (PasswordHash, error) {
	// Keyboards differ in how they encode one accented letter.
	password = norm.NFC.String(password)
	switch length := utf8.RuneCountInString(password); {
	case !utf8.ValidString(password):
		return "", core.Malformed("password", "is not valid UTF-8")
	case length < MinPasswordLength || length > MaxPasswordLength:
		return "", core.Malformed("password", "must be %d to %d characters long", MinPasswordLength, MaxPasswordLength)
	}

	select {
	case h.hashing <- struct{}{}:
		defer func() { <-h.hashing }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	var salt [16]byte
	_, _ = rand.Read(salt[:]) // Documented never to fail.
	key := argon2.IDKey([]byte(password), salt[:], h.cost.Passes, h.cost.MemoryKiB, h.cost.Lanes, 32)
	return PasswordHash(fmt.Sprintf("$argon2id$v=%d$m=%d,t=%d,p=%d$%s$%s",
		argon2.Version, h.cost.MemoryKiB, h.cost.Passes, h.cost.Lanes,
		base64.RawStdEncoding.EncodeToString(salt[:]), base64.RawStdEncoding.EncodeToString(key))), nil
}
