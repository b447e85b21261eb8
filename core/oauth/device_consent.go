package oauth

import (
	"context"
	"database/sql"
	"errors"
	"strings"
	"unicode"

	"github.com/jmoiron/sqlx"

	"postmq/core"
)

// UserCode is the code that a device shows, as a person types it.
type UserCode struct {
	Typed string `json:"user_code" is:"required" max:"40"`
}

// letters ignores case, spaces and dashes.
func (c UserCode) letters() string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToUpper(r)
	}, c.Typed)
}

// DeviceRequest is a device's request for access, as its consent screen shows it.
type DeviceRequest struct {
	Client Client      `json:"-" db:"client"`
	Scopes core.Scopes `json:"scopes" db:"scopes"`
	// Address is where the request came from, so that the person can tell whether it is their machine.
	Address   string    `json:"address" db:"address"`
	CreatedAt core.Time `json:"created_at" db:"created_at"`
}

// FindDeviceRequest declares find_device_request.
func (o *OAuth) FindDeviceRequest() core.Op[UserCode, DeviceRequest] {
	return core.Op[UserCode, DeviceRequest]{
		Spec: core.Spec{Name: "find_device_request", Summary: "Show what the device with this code asks for.", Access: consentAccess},
		Run: func(ctx context.Context, call *core.Call, in UserCode) (DeviceRequest, error) {
			return o.openDeviceRequest(ctx, o.core.DB, call, in)
		},
	}
}

// openDeviceRequest finds a request that nobody has answered, and locks it if db
// is a transaction. The code is short, so wrong ones are throttled.
func (o *OAuth) openDeviceRequest(ctx context.Context, db sqlx.QueryerContext, call *core.Call, code UserCode) (request DeviceRequest, err error) {
	if wait := o.codeGuesses.Blocked(call.Address, call.Now); wait > 0 {
		return request, core.TooFast(wait)
	}
	err = sqlx.GetContext(ctx, db, &request, `
		SELECT d.scopes, d.address, d.created_at, `+core.Columns[Client]("c", "client")+`
		FROM oauth_device_requests d
		JOIN oauth_clients c USING (client_id)
		WHERE d.user_code_hash = $1 AND d.created_at > $2 AND d.grant_id IS NULL AND NOT d.denied
		FOR UPDATE OF d`, o.hash(code.letters()), call.Now.Add(-deviceLifetime))
	if errors.Is(err, sql.ErrNoRows) {
		o.codeGuesses.Fail(call.Address, call.Now)
		return request, core.Malformed("user_code", "is wrong, used or expired; check it, or start again on the device")
	}
	return request, err
}

// ApproveDeviceInput is the input of approve_device.
type ApproveDeviceInput struct {
	UserCode
	Consent
}

// ApproveDevice declares approve_device.
func (o *OAuth) ApproveDevice() core.Op[ApproveDeviceInput, core.None] {
	return core.Op[ApproveDeviceInput, core.None]{
		Spec: core.Spec{Name: "approve_device", Summary: "Let the device with this code act as an AI account.", Access: consentAccess},
		Run: func(ctx context.Context, call *core.Call, in ApproveDeviceInput) (core.None, error) {
			return core.None{}, call.Change(ctx, func(tx *core.Tx) error {
				request, err := o.openDeviceRequest(ctx, tx, call, in.UserCode)
				if err != nil {
					return err
				}
				grantID, err := createGrant(ctx, tx, request.Client, in.Consent, codeBinding{})
				if err != nil {
					return err
				}
				_, err = tx.ExecContext(ctx, `UPDATE oauth_device_requests SET grant_id = $2 WHERE user_code_hash = $1`, o.hash(in.letters()), grantID)
				return err
			})
		},
	}
}

// DenyDevice declares deny_device.
func (o *OAuth) DenyDevice() core.Op[UserCode, core.None] {
	return core.Op[UserCode, core.None]{
		Spec: core.Spec{Name: "deny_device", Summary: "Refuse the device with this code.", Access: consentAccess},
		Run: func(ctx context.Context, call *core.Call, in UserCode) (core.None, error) {
			return core.None{}, call.Transact(ctx, func(tx *core.Tx) error {
				if _, err := o.openDeviceRequest(ctx, tx, call, in); err != nil {
					return err
				}
				_, err := tx.ExecContext(ctx, `UPDATE oauth_device_requests SET denied = true WHERE user_code_hash = $1`, o.hash(in.letters()))
				return err
			})
		},
	}
}
