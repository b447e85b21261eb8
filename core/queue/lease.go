package queue

import (
	"context"
	"errors"

	"postmq/core"
)

var errNoLease = errors.New("no such running lease")

// changeLease applies a change to a message on which the caller holds a running lease.
func (q *Queue) changeLease(ctx context.Context, call *core.Call, receipt Receipt, change func(*entry)) error {
	err := call.Transact(ctx, func(tx *core.Tx) error {
		entries, err := lockEntries(ctx, tx, `
			recipient_id = $1 AND message_id = $2 AND lease_id = $3 AND lease_holder = $4
			AND ($5::uuid IS NULL OR project_id = $5)
			FOR UPDATE`,
			call.Account.ID, receipt.MessageID, receipt.LeaseID, call.Credential.LineageID, call.Project())
		if err != nil {
			return err
		}
		if len(entries) == 0 || entries[0].State != leased || entries[0].DueAt.Reached(tx.Now) {
			return errNoLease
		}
		change(entries[0])
		return q.save(ctx, tx, entries[0])
	})
	if errors.Is(err, errNoLease) {
		return q.notHeld(ctx, call, receipt.MessageID)
	}
	return err
}
