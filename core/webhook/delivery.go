package webhook

import (
	"context"

	"postmq/core"
)

// State is where a delivery stands.
type State string

// The states of a delivery.
const (
	Pending   State = "pending"
	Delivered State = "delivered"
	Failed    State = "failed"
)

// Delivery is one event on its way to one webhook, with how its last attempt went.
type Delivery struct {
	ID              core.ID   `json:"delivery_id" db:"delivery_id" doc:"Sent as webhook-id, the same on every attempt."`
	WebhookID       core.ID   `json:"webhook_id" db:"webhook_id"`
	EventType       string    `json:"event_type" db:"event_type"`
	State           State     `json:"state" db:"state" enum:"pending,delivered,failed"`
	Attempts        int       `json:"attempts" db:"attempts"`
	CreatedAt       core.Time `json:"created_at" db:"created_at"`
	LastAttemptAt   core.Time `json:"last_attempt_at" db:"last_attempt_at"`
	NextAttemptAt   core.Time `json:"next_attempt_at" db:"next_attempt_at"`
	ResponseStatus  *int      `json:"response_status" db:"response_status"`
	ResponseExcerpt core.Text `json:"response_excerpt" db:"response_excerpt" doc:"The first 512 bytes of the answer. A viewer does not see it."`
	Error           core.Text `json:"error" db:"error" doc:"Why there was no answer."`
	DurationMS      *int      `json:"duration_ms" db:"duration_ms"`
	Body            core.JSON `json:"body" db:"body"`
}

var deliveryColumns = core.Columns[Delivery]("d", "")

// DeliveriesInput is the input of list_webhook_deliveries.
type DeliveriesInput struct {
	Ref
	State State `json:"state" enum:"pending,delivered,failed"`
	core.Page
}

// DeliveryList is a page of deliveries, newest first.
type DeliveryList struct {
	Deliveries []Delivery `json:"deliveries"`
	core.Next
}

// ListDeliveries declares list_webhook_deliveries.
func (w *Webhooks) ListDeliveries() core.Op[DeliveriesInput, DeliveryList] {
	return core.Op[DeliveriesInput, DeliveryList]{
		Spec: core.Spec{
			Name:    "list_webhook_deliveries",
			Summary: "List what was sent or waits to be sent to a webhook, newest first, with how the last attempt at each went.",
			Route:   "GET /v1/webhooks/{webhook_id}/deliveries",
			Access:  readers,
		},
		Run: w.listDeliveries,
	}
}

func (w *Webhooks) listDeliveries(ctx context.Context, call *core.Call, in DeliveriesInput) (out DeliveryList, err error) {
	if _, err := load(ctx, w.core.DB, call, in.WebhookID); err != nil {
		return out, err
	}
	var where core.Where
	where.And("webhook_id = ? AND delivery_id < ?", in.WebhookID, in.Before())
	where.AndIf(in.State != "", "state = ?", in.State)
	query := `SELECT ` + deliveryColumns + ` FROM webhook_deliveries d WHERE ` + where.SQL() + ` ORDER BY d.delivery_id DESC LIMIT ` + where.Arg(in.Fetch())
	var rows []Delivery
	err = w.core.DB.SelectContext(ctx, &rows, query, where.Args...)
	if !managers.Admits(call.Principal) {
		// An answer often repeats the path that was asked for.
		for i := range rows {
			rows[i].ResponseExcerpt = ""
		}
	}
	out.Deliveries, out.Next = core.Cut(in.Page, rows, func(d Delivery) core.ID { return d.ID })
	return out, err
}
