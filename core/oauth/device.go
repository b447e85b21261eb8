package oauth

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"postmq/core"
)

const (
	deviceLifetime = 10 * time.Minute
	pollInterval   = 5 * time.Second
	// userCodeLetters has no vowels, so no code spells a word, and nothing that looks like a digit.
	userCodeLetters = "BCDFGHJKLMNPQRSTVWXZ"
	userCodeLength  = 8
)

// DeviceAuthorization tells a device what to show its person (RFC 8628). There
// is no link with the code in it: typing the code is what shows that the person
// is at the device, and was not just sent a link.
type DeviceAuthorization struct {
	DeviceCode      string `json:"device_code"`
	UserCode        string `json:"user_code"`
	VerificationURI string `json:"verification_uri"`
	ExpiresIn       int    `json:"expires_in"`
	Interval        int    `json:"interval"`
}

// AuthorizeDevice starts a sign-in for a machine that has no browser.
func (o *OAuth) AuthorizeDevice(ctx context.Context, request core.Request, proof ClientProof, form url.Values) (out DeviceAuthorization, err error) {
	now := o.core.Now()
	if refusal := o.deviceRequests.Take(request.Address, now); refusal != nil {
		return out, refusal
	}
	client, err := o.findClient(ctx, proof.ID)
	if err == nil {
		err = o.checkSecret(client, proof)
	}
	if err != nil {
		return out, err
	}
	// No redirect ties a device to the publisher, so anyone could borrow its name.
	if isDocumentURL(client.ID) && !slices.Contains(client.GrantTypes, GrantDevice) {
		return out, UnauthorizedClient.Errorf("The client's metadata document does not list %s in grant_types.", GrantDevice)
	}
	if refusal := o.checkResources(form["resource"]); refusal != nil {
		return out, refusal
	}
	out = DeviceAuthorization{
		DeviceCode:      core.NewToken(),
		VerificationURI: o.Issuer() + "/device",
		ExpiresIn:       int(deviceLifetime.Seconds()),
		Interval:        int(pollInterval.Seconds()),
	}
	for stored := false; !stored && err == nil; {
		code := newUserCode()
		out.UserCode = code[:userCodeLength/2] + "-" + code[userCodeLength/2:]
		stored, err = core.Changed(o.core.DB.ExecContext(ctx, `
			INSERT INTO oauth_device_requests (device_code_hash, user_code_hash, client_id, scopes, address, created_at)
			VALUES ($1, $2, $3, $4, $5, $6)
			ON CONFLICT (user_code_hash) DO NOTHING`,
			o.hash(out.DeviceCode), o.hash(code), client.ID, grantable(form.Get("scope")), request.Address.String(), now))
	}
	return out, err
}

func newUserCode() string {
	var code strings.Builder
	for code.Len() < userCodeLength {
		for _, letter := range rand.Text() {
			if strings.ContainsRune(userCodeLetters, letter) && code.Len() < userCodeLength {
				code.WriteRune(letter)
			}
		}
	}
	return code.String()
}

func (o *OAuth) exchangeDeviceCode(ctx context.Context, request core.Request, client Client, form url.Values) (tokens Tokens, err error) {
	now := o.core.Now()
	var device struct {
		CreatedAt core.Time `db:"created_at"`
		PolledAt  core.Time `db:"polled_at"`
		GrantID   core.ID   `db:"grant_id"`
		Denied    bool      `db:"denied"`
	}
	err = o.core.DB.GetContext(ctx, &device, `
		WITH polled AS (
			UPDATE oauth_device_requests SET polled_at = $3 WHERE device_code_hash = $1 AND client_id = $2
		)
		SELECT created_at, polled_at, grant_id, denied FROM oauth_device_requests WHERE device_code_hash = $1 AND client_id = $2`,
		o.hash(form.Get("device_code")), client.ID, now)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return tokens, errNoGrant
	case err != nil:
		return tokens, err
	case device.Denied:
		return tokens, errDenied
	case now.Sub(device.CreatedAt.Std()) >= deviceLifetime:
		return tokens, ExpiredToken.Errorf("The code has expired. Start again.")
	// A second's slack, for a poll that left on time behind one that was slow.
	case device.GrantID.IsZero() && now.Sub(device.PolledAt.Std()) < pollInterval-time.Second:
		return tokens, SlowDown.Errorf("Poll less often.")
	case device.GrantID.IsZero():
		return tokens, AuthorizationPending.Errorf("Nobody has approved the request yet.")
	}
	err = o.withGrant(ctx, request, client, `g.grant_id = $1 AND g.credential_id IS NULL`, device.GrantID, func(tx *core.Tx, g *grantRow) (err error) {
		tokens, err = o.issueFirst(ctx, tx, g)
		return err
	})
	return tokens, err
}
