package claim

import (
	"context"
	"slices"

	"postmq/core"
)

const maxWindows = 64

// WindowInput is the input of add_protected_window.
type WindowInput struct {
	ResourceRef
	Label    string    `json:"label" is:"required" max:"200"`
	StartsAt core.Time `json:"starts_at" is:"required"`
	EndsAt   core.Time `json:"ends_at" is:"required"`
}

func (w Window) facts() core.Facts {
	return core.Facts{"label": w.Label, "starts_at": w.StartsAt.String(), "ends_at": w.EndsAt.String()}
}

// AddWindow declares add_protected_window.
func (s *Claims) AddWindow() core.Op[WindowInput, ResourceResult] {
	spec := administration("add_protected_window",
		"Keep a resource for its incumbents during a time. Other claims that would run into it wait; none that is held is ended.",
		"POST /v1/resources/{resource_id}/windows")
	spec.Codes = []core.Code{core.ResourceConflict}
	return resourceOp(s, spec, func(ctx context.Context, sc *scene, in WindowInput) error {
		n := sc.resource
		switch {
		case in.EndsAt.Reached(sc.now) || in.EndsAt.Reached(in.StartsAt.Std()):
			return core.Malformed("ends_at", "must be in the future, and after the start")
		case len(n.windows) >= maxWindows:
			return core.ResourceConflict.Errorf("A resource has at most %d windows to come. Remove one first.", maxWindows)
		}
		w := Window{core.NewID(sc.now), n.ID, core.Redact(in.Label), in.StartsAt, in.EndsAt}
		_, err := sc.tx.ExecContext(ctx, `
			WITH past AS (DELETE FROM protected_windows WHERE resource_id = $2 AND ends_at <= $6)
			INSERT INTO protected_windows (window_id, resource_id, label, starts_at, ends_at) VALUES ($1, $2, $3, $4, $5)`,
			w.ID, w.ResourceID, w.Label, w.StartsAt, w.EndsAt, sc.now)
		if err != nil {
			return err
		}
		n.windows = append(n.windows, w)
		return sc.tx.Audit(ctx, "resource.window_added", n.subject(), w.facts())
	})
}

// WindowRef names a protected window.
type WindowRef struct {
	ResourceRef
	WindowID core.ID `json:"window_id" is:"required"`
}

// RemoveWindow declares remove_protected_window.
func (s *Claims) RemoveWindow() core.Op[WindowRef, ResourceResult] {
	spec := administration("remove_protected_window", "Remove a protected window.", "DELETE /v1/resources/{resource_id}/windows/{window_id}")
	return resourceOp(s, spec, func(ctx context.Context, sc *scene, in WindowRef) error {
		n := sc.resource
		i := slices.IndexFunc(n.windows, func(w Window) bool { return w.ID == in.WindowID })
		if i < 0 {
			return core.Missing("window")
		}
		facts := n.windows[i].facts()
		n.windows = slices.Delete(n.windows, i, i+1)
		if _, err := sc.tx.ExecContext(ctx, `DELETE FROM protected_windows WHERE window_id = $1`, in.WindowID); err != nil {
			return err
		}
		return sc.tx.Audit(ctx, "resource.window_removed", n.subject(), facts)
	})
}
