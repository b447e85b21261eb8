package claim

import (
	"cmp"
	"context"

	"github.com/go-json-experiment/json"

	"postmq/core"
)

// Report is how an adapter's report on a claim begins.
type Report struct {
	ClaimRef
	Fence *int64 `json:"fence" is:"required" range:"0,9007199254740991"`
	Source
}

// onReport is decide for an adapter's report on one claim.
func (s *Claims) onReport(ctx context.Context, call *core.Call, in Report, act func(*scene) error) (ClaimResult, error) {
	return decide(ctx, s, call, target{claimID: in.ClaimID}, func(sc *scene) error {
		if err := sc.requireAdapter(); err != nil {
			return err
		}
		if sc.claim.Fence != nil {
			if err := sc.claim.checkFence(in.Fence); err != nil {
				return err
			}
		}
		return act(sc)
	}, (*scene).theClaim)
}

// AdmissionInput is the input of report_admission.
type AdmissionInput struct {
	Report
	Result  string `json:"result" is:"required" enum:"admitted,refused"`
	Cleanup string `json:"cleanup" enum:"pristine,residue" doc:"residue quarantines the resource. Default pristine."`
	Reason  string `json:"reason" max:"500" doc:"Why it is refused."`
	Health  string `json:"health" enum:"healthy,degraded,unhealthy,unknown"`
}

// ReportAdmission declares report_admission.
func (s *Claims) ReportAdmission() core.Op[AdmissionInput, ClaimResult] {
	return core.Op[AdmissionInput, ClaimResult]{
		Spec: core.Spec{
			Name:    "report_admission",
			Summary: "As a resource's adapter, admit or refuse a granted claim, within 180 seconds of its grant.",
			Route:   "POST /v1/claims/{claim_id}/admission",
			Access:  core.Scoped(core.ScopeManageResources),
			Codes:   []core.Code{ClaimNotFound, NotGranted, FenceStale},
		},
		Run: func(ctx context.Context, call *core.Call, in AdmissionInput) (ClaimResult, error) {
			return s.onReport(ctx, call, in.Report, func(sc *scene) error { return sc.reportAdmission(in) })
		},
	}
}

func (sc *scene) reportAdmission(in AdmissionInput) error {
	t, outcome := sc.claim, noticeAdmitted
	switch {
	case t.State != Granted:
		return NotGranted.Errorf("The claim is %s, and only a granted one can be admitted or refused.", t.State)
	case in.Result == string(Admitted) && in.Cleanup == "residue":
		return core.Malformed("cleanup", "must be pristine for a claim that is admitted")
	case in.Result == string(Admitted):
		sc.admit(t)
	default:
		left := Vacant
		if in.Cleanup == "residue" {
			left = Quarantined
		}
		sc.end(t, Refused, cmp.Or(core.Redact(in.Reason), "refused_by_adapter"), left)
		outcome = noticeRefused
	}
	if in.Health != "" {
		t.node.Health, t.node.dirty = in.Health, true
	}
	if t.AccountID != sc.call.Account.ID {
		sc.tell(t, outcome, nil)
	}
	return nil
}

// ExecutionInput is the input of report_execution.
type ExecutionInput struct {
	Report
	Execution string `json:"execution" is:"required" enum:"running,completed,failed,aborted"`
	DeviceKey string `json:"device_key" max:"512" doc:"The device that the job was seen on."`
}

// ReportExecution declares report_execution.
func (s *Claims) ReportExecution() core.Op[ExecutionInput, ClaimResult] {
	return core.Op[ExecutionInput, ClaimResult]{
		Spec: core.Spec{
			Name:    "report_execution",
			Summary: "As a resource's adapter, say that an admitted claim's job is running, or how it ended.",
			Route:   "POST /v1/claims/{claim_id}/execution",
			Access:  core.Scoped(core.ScopeManageResources),
			Codes:   holderCodes,
		},
		Run: func(ctx context.Context, call *core.Call, in ExecutionInput) (ClaimResult, error) {
			return s.onReport(ctx, call, in.Report, func(sc *scene) error {
				t, n := sc.claim, sc.resource
				if err := notAdmitted(t); err != nil {
					return err
				}
				observed := cmp.Or(in.ObservedAt, core.At(sc.now))
				if key, _ := canonicalKey(n.IdentityKind, in.DeviceKey); key == n.IdentityKey && n.trusts(in.Source) {
					t.DeviceObservedAt, t.dirty = observed, true
				}
				// Where the binding is enforced, only a job that was seen on the device counts as run.
				if !n.bindsDevice() || !t.DeviceObservedAt.IsZero() {
					first := t.ExecutionObservedAt.IsZero()
					t.Execution, t.ExecutionObservedAt, t.dirty = core.Text(in.Execution), observed, true
					if first {
						sc.note(t, executionObserved)
					}
				}
				return nil
			})
		},
	}
}

func (n *node) bindsDevice() bool {
	var enforcement struct {
		DeviceBinding string `json:"device_binding"`
	}
	return json.Unmarshal(n.Enforcement, &enforcement) == nil && enforcement.DeviceBinding == "enforced"
}

// ReconcileInput is the input of reconcile_resource.
type ReconcileInput struct {
	ResourceRef
	Report
	Outcome string `json:"outcome" is:"required" enum:"verified_clean,residue,cleanup_failed,unknown"`
	Notes
}

// ReconcileResource declares reconcile_resource.
func (s *Claims) ReconcileResource() core.Op[ReconcileInput, ResourceResult] {
	return core.Op[ReconcileInput, ResourceResult]{
		Spec: core.Spec{
			Name:    "reconcile_resource",
			Summary: "As a resource's adapter, say how an ended claim left it. verified_clean, from the resource's own provider, frees it.",
			Route:   "POST /v1/resources/{resource_id}/reconcile",
			Access:  core.Scoped(core.ScopeManageResources),
			Codes:   []core.Code{ResourceNotFound, ClaimNotFound, FenceStale, core.ResourceConflict},
		},
		Run: func(ctx context.Context, call *core.Call, in ReconcileInput) (ResourceResult, error) {
			return decide(ctx, s, call, target{resourceID: in.ResourceID, alsoClaimID: in.ClaimID}, func(sc *scene) error {
				if err := sc.requireAdapter(); err != nil {
					return err
				}
				t := sc.ticket(in.ClaimID)
				switch {
				case !reads(call, t) || t.node != sc.resource:
					return errNoClaim
				case t.Live():
					return core.ResourceConflict.Errorf("The claim is still %s. Only an ended one can be reconciled.", t.State)
				}
				if err := t.checkFence(in.Fence); err != nil {
					return err
				}
				return sc.weigh(t, Receipt{Cleanup: in.Outcome, Source: in.Source, Notes: in.Notes})
			}, (*scene).theResource)
		},
	}
}
