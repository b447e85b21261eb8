package claim

import "postmq/core"

// Notice tells an AI account that it has something to act on.
type Notice struct {
	To, ProjectID core.ID
	Subject       string
	Payload       NoticePayload
}

// NoticePayload is the payload of the template resource_notice. It is only a
// prompt: by the time it is read, the record may have moved on.
type NoticePayload struct {
	Event      noticeKind      `json:"event"`
	NextAction string          `json:"next_action"`
	Resource   NoticedResource `json:"resource"`
	Claim      *NoticedClaim   `json:"claim,omitzero"`
	Reason     *Reason         `json:"reason,omitzero"`
}

// NoticedResource is the resource that a notice is about.
type NoticedResource struct {
	Ref
	Availability string `json:"availability,omitzero"`
	Health       string `json:"health,omitzero"`
}

// NoticedClaim is the claim that a notice is about.
type NoticedClaim struct {
	ClaimID core.ID `json:"claim_id"`
	State   State   `json:"state"`
	Fence   *int64  `json:"fence"`
}

type noticeKind string

const (
	noticeGranted         noticeKind = "granted"
	noticeAdmitted        noticeKind = "admitted"
	noticeYieldRequested  noticeKind = "yield_requested"
	noticeDrainRequested  noticeKind = "drain_requested"
	noticeAdmissionNeeded noticeKind = "admission_needed"
	noticeReconcileNeeded noticeKind = "reconcile_needed"
	noticeResourceChanged noticeKind = "resource_changed"
	noticeTimedOut                   = noticeKind(TimedOut)
	noticeCancelled                  = noticeKind(Cancelled)
	noticeRefused                    = noticeKind(Refused)
)

var noticeWords = map[noticeKind]struct{ subject, next string }{
	noticeGranted:         {"Your claim was granted", "Call get_claim. Start work only if it is admitted."},
	noticeAdmitted:        {"Your claim was admitted", "Start work, and call renew_claim before it expires."},
	noticeYieldRequested:  {"Someone is waiting for what you hold", "Stop at a safe point and call release_claim."},
	noticeDrainRequested:  {"What you hold is being drained", "Call get_claim for the deadline, and release_claim before it."},
	noticeAdmissionNeeded: {"A claim waits for admission", "Check the resource and call report_admission."},
	noticeReconcileNeeded: {"A resource needs reconciling", "Check what the job left and call reconcile_resource."},
	noticeResourceChanged: {"A resource that you watch changed", "Call get_resource."},
	noticeTimedOut:        {"Your claim timed out in the queue", "Claim again if you still need it."},
	noticeCancelled:       {"Your claim was cancelled", "Use another resource."},
	noticeRefused:         {"Your claim was refused by the adapter", "Call get_claim for the reason."},
	noticeKind(Expired):   {"Your claim expired", "Stop using the resource now."},
	noticeKind(Revoked):   {"Your claim was revoked", "Stop using the resource now."},
}

func (b *board) notify(to, projectID core.ID, payload NoticePayload) {
	words := noticeWords[payload.Event]
	payload.NextAction = words.next
	b.notices = append(b.notices, Notice{To: to, ProjectID: projectID, Subject: words.subject, Payload: payload})
}

func (t *ticket) notice(kind noticeKind, reason *Reason) NoticePayload {
	return NoticePayload{Event: kind, Resource: NoticedResource{Ref: *t.node.ref()}, Claim: &NoticedClaim{t.ID, t.State, t.Fence}, Reason: reason}
}

func (b *board) tell(t *ticket, kind noticeKind, reason *Reason) {
	b.notify(t.AccountID, t.ProjectID, t.notice(kind, reason))
}

// tellAdapters leaves out the claim's own account, which hears of it anyway.
func (b *board) tellAdapters(t *ticket, kind noticeKind) {
	for _, m := range t.node.members {
		if m.Role == Adapter && m.AccountID != t.AccountID {
			b.notify(m.AccountID, t.ProjectID, t.notice(kind, nil))
		}
	}
}

// condition is as much of a resource as its watchers are told of.
type condition struct {
	availability, health string
}

func (b *board) conditionOf(n *node) condition {
	availability, _ := b.availability(n)
	return condition{availability, n.Health}
}

// tellWatchers compares each resource with how it was when the board was loaded.
func (b *board) tellWatchers(defaultProjectID core.ID) {
	for _, n := range b.nodes {
		for _, m := range n.members {
			if m.Role != Watcher {
				continue
			}
			if is := b.conditionOf(n); is != n.was {
				project := n.ProjectID
				if project.IsZero() {
					project = defaultProjectID
				}
				b.notify(m.AccountID, project, NoticePayload{Event: noticeResourceChanged, Resource: NoticedResource{*n.ref(), is.availability, is.health}})
			}
		}
	}
}
