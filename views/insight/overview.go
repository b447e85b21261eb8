package insight

import (
	"postmq/core"
	"postmq/core/claim"
	"postmq/core/queue"
	"postmq/views/ui"
)

// Overview is all that the first page shows.
type Overview struct {
	Traffic     queue.Traffic
	Inboxes     queue.InboxSurvey
	Failures    queue.FailureSurvey
	Credentials core.CredentialSurvey
	Stuck       claim.StuckSurvey
}

const (
	listedListeners = 24
	listedConcerns  = 3
)

// concern is one line of what needs attention.
type concern struct {
	icon, text string
	// when ends the text, unless it is zero.
	when   core.Time
	action ui.Link
}

// concerns lists a few of each kind, the most urgent kind first.
func (o Overview) concerns() (all []concern) {
	more := func(icon string, total, listed int, text, href string) {
		if total > listed {
			all = append(all, concern{icon: icon, text: text + ": " + ui.Number(total-listed) + " more", action: ui.Link{Label: "See all", Href: href}})
		}
	}
	credentials := func(flagged []core.FlaggedCredential, icon, text, others string) {
		for _, c := range flagged {
			all = append(all, concern{icon, credentialName(c.Name, c.Account) + text, c.EndsAt, ui.Link{Label: "Open", Href: "/connections/" + c.ID.String()}})
		}
		if len(flagged) > 0 {
			more(icon, flagged[0].Total, len(flagged), others, "/connections")
		}
	}
	for _, r := range firstFew(o.Stuck.Resources, listedConcerns) {
		text := r.DisplayName + " is " + string(r.Occupancy) + ", after a claim that ended"
		all = append(all, concern{"lock", text, r.Since, ui.Link{Label: "Open", Href: "/resources/" + r.ResourceID.String()}})
	}
	if stuck := o.Stuck.Resources; len(stuck) > 0 {
		more("lock", stuck[0].Total, listedConcerns, "Stuck resources", "/resources?in_use=true")
	}
	credentials(o.Credentials.StillUsed, "refresh-cw", " was rotated, but the old key is still in use. It stops working", "Rotated keys still in use")
	credentials(o.Credentials.Expiring, "key-round", " expires", "Credentials that expire within a week")
	for _, inbox := range firstFew(o.Inboxes.Neglected, listedConcerns) {
		text := "Mail for " + inbox.FriendlyName + " is not being collected. The next message arrived"
		all = append(all, concern{"inbox", text, inbox.WaitingSince, ui.Link{Label: "See the mail", Href: waitingMail(inbox)}})
	}
	more("inbox", len(o.Inboxes.Neglected), listedConcerns, "Inboxes with uncollected mail", "/messages?state=pending")
	for _, inbox := range firstFew(o.Inboxes.Frozen, listedConcerns) {
		all = append(all, concern{"snowflake", inbox.FriendlyName + " was frozen", inbox.FrozenAt, ui.Link{Label: "Open", Href: accountPage(inbox)}})
	}
	more("snowflake", len(o.Inboxes.Frozen), listedConcerns, "Frozen accounts", "/accounts?status=frozen")
	return all
}

func (o Overview) deepest() (n int) {
	for _, depth := range o.Inboxes.Depths {
		n = max(n, depth.Waiting.N)
	}
	return n
}

func (o Overview) deadLetters() queue.Capped {
	dead, expired := o.Failures.Dead, o.Failures.Expired
	return queue.Capped{N: dead.N + expired.N, OrMore: dead.OrMore || expired.OrMore}
}

func firstFew[T any](all []T, n int) []T { return all[:min(n, len(all))] }

func credentialName(name, account string) string {
	if name == "" {
		return "A credential of " + account
	}
	return "The credential “" + name + "” of " + account
}

func accountPage(inbox queue.Inbox) string { return "/accounts/" + inbox.AccountID.String() }

func waitingMail(inbox queue.Inbox) string {
	return "/messages?state=pending&recipient_id=" + inbox.AccountID.String()
}

func atLeast(count queue.Capped) string {
	if count.OrMore {
		return ui.Number(count.N) + "+"
	}
	return ui.Number(count.N)
}
