package webhook

import (
	"context"
	"slices"
	"strconv"

	"postmq/core"
)

// UpdateInput is the input of update_webhook. What is left out stays as it is.
type UpdateInput struct {
	Ref
	URL         string   `json:"url" max:"2048" doc:"Pending deliveries go to the new URL too."`
	EventTypes  []string `json:"event_types" is:"lower" max:"200" doc:"Replaces the whole list."`
	Description *string  `json:"description" max:"200"`
	Enabled     *bool    `json:"enabled" doc:"While it is false, new events are not queued, and pending deliveries wait."`
}

// Update declares update_webhook.
func (w *Webhooks) Update() core.Op[UpdateInput, Result] {
	return core.Op[UpdateInput, Result]{
		Spec: core.Spec{
			Name:    "update_webhook",
			Summary: "Change a webhook's URL, event types or description, or disable or enable it. What is left out stays as it is.",
			Route:   "PATCH /v1/webhooks/{webhook_id}",
			Access:  managers,
		},
		Run: func(ctx context.Context, call *core.Call, in UpdateInput) (Result, error) {
			return change(ctx, call, in.Ref, func(tx *core.Tx, hook *Webhook) error {
				if err := w.edit(ctx, tx, hook, in); err != nil {
					return err
				}
				switch {
				case core.ValueOr(in.Enabled, hook.Enabled) == hook.Enabled:
					return resubscribe(ctx, tx)
				case hook.Enabled:
					return setDisabled(ctx, tx, hook, ReasonManual)
				}
				return setDisabled(ctx, tx, hook, "")
			})
		},
	}
}

// change runs a Change on one webhook, and returns it as apply left it.
func change(ctx context.Context, call *core.Call, in Ref, apply func(*core.Tx, *Webhook) error) (out Result, err error) {
	err = call.Change(ctx, func(tx *core.Tx) (err error) {
		if out.Webhook, err = load(ctx, tx, call, in.WebhookID); err != nil {
			return err
		}
		return apply(tx, &out.Webhook)
	})
	return out, err
}

func (w *Webhooks) edit(ctx context.Context, tx *core.Tx, hook *Webhook, in UpdateInput) (err error) {
	old := *hook
	hook.Description = core.Redact(core.ValueOr(in.Description, old.Description))
	if in.URL != "" && in.URL != old.URL {
		if hook.URL, err = w.config.CheckURL(in.URL); err != nil {
			return err
		}
		hook.FailingSince = core.Time{}
	}
	if in.EventTypes != nil {
		if hook.EventTypes, err = CheckEventTypes(in.EventTypes); err != nil {
			return err
		}
	}
	if hook.URL == old.URL && hook.Description == old.Description && slices.Equal(hook.EventTypes, old.EventTypes) {
		return nil
	}
	_, err = tx.ExecContext(ctx, `
		UPDATE webhooks SET url = $2, description = $3, event_types = $4, failing_since = $5 WHERE webhook_id = $1`,
		hook.ID, hook.URL, hook.Description, hook.EventTypes, hook.FailingSince)
	if err != nil {
		return err
	}
	facts := hook.facts()
	facts["url_changed"] = strconv.FormatBool(hook.URL != old.URL)
	return tx.Audit(ctx, "webhook.updated", hook.subject(), facts)
}

// setDisabled disables a webhook, or with no reason enables it. It must be part of a Change.
func setDisabled(ctx context.Context, tx *core.Tx, hook *Webhook, reason core.Text) error {
	hook.Enabled, hook.DisabledReason, hook.FailingSince = reason == "", reason, core.Time{}
	_, err := tx.ExecContext(ctx, `UPDATE webhooks SET disabled_reason = $2, failing_since = NULL WHERE webhook_id = $1`, hook.ID, reason)
	if err == nil {
		err = resubscribe(ctx, tx)
	}
	switch {
	case err != nil:
		return err
	case hook.Enabled:
		return tx.Audit(ctx, "webhook.enabled", hook.subject(), nil)
	}
	return tx.Audit(ctx, "webhook.disabled", hook.subject(), core.Facts{"reason": string(reason)})
}

// Delete declares delete_webhook.
func (w *Webhooks) Delete() core.Op[Ref, Result] {
	return core.Op[Ref, Result]{
		Spec: core.Spec{
			Name:    "delete_webhook",
			Summary: "Delete a webhook with its secrets, its pending deliveries and its history. The result is the last sight of it.",
			Route:   "DELETE /v1/webhooks/{webhook_id}",
			Access:  managers,
		},
		Run: func(ctx context.Context, call *core.Call, in Ref) (Result, error) {
			return change(ctx, call, in, func(tx *core.Tx, hook *Webhook) error {
				// Its deliveries may be millions, so Prune erases them.
				_, err := tx.ExecContext(ctx, `
					WITH forgotten AS (DELETE FROM webhook_secrets WHERE webhook_id = $1)
					UPDATE webhooks SET deleted_at = $2, disabled_reason = 'deleted', url = '', description = '' WHERE webhook_id = $1`,
					hook.ID, tx.Now)
				if err == nil {
					err = resubscribe(ctx, tx)
				}
				if err != nil {
					return err
				}
				return tx.Audit(ctx, "webhook.deleted", hook.subject(), nil)
			})
		},
	}
}
