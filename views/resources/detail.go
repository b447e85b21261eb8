package resources

import (
	"strconv"

	"github.com/go-json-experiment/json"

	"postmq/core"
	"postmq/core/claim"
	"postmq/views/ui"
)

// Detail is all that a resource's page shows.
type Detail struct {
	claim.Survey
	History claim.ClaimList
	// Refused is the form that was refused, if one was. Its ID says which.
	Refused ui.Form
}

// The forms of a resource's page.
const (
	RoleForm   = "role"
	WindowForm = "window"
	// ButtonForm is any of the forms behind a button.
	ButtonForm = "button"
)

// Path returns the address of a resource's page.
func Path(id core.ID) string { return "/resources/" + id.String() }

func (d Detail) form(id string) ui.Form {
	if d.Refused.ID == id {
		return d.Refused
	}
	return ui.Form{ID: id}
}

func (d Detail) action(rest string) string { return Path(d.ID) + "/" + rest }

func (d Detail) purpose() string {
	switch {
	case d.Mode == claim.Shared:
		return "Shared: " + ui.Number(d.FreeQuantity) + " of " + ui.Count(d.Quantity, "unit") + " free."
	case d.IsLock():
		return "A plain lock: one holder at a time, and free again when a claim ends."
	}
	return "One holder at a time. An adapter admits each claim, and vouches for how it left the resource."
}

// command names the resource by its id, which needs no quoting in any shell.
func (d Detail) command(origin string) string { return runCommand(origin, d.ID.String()) }

func runCommand(origin, resource string) string {
	return "POSTMQ_API_URL=" + origin + " \\\n  postmq run --resource " + resource + " -- ./deploy.sh"
}

func fence(c claim.Claim) string {
	if c.Fence == nil {
		return "None"
	}
	return strconv.FormatInt(*c.Fence, 10)
}

func share(c claim.Claim) string {
	if c.Mode == claim.Shared {
		return ui.Count(c.Quantity, "unit")
	}
	return "All"
}

// serverReasons words the end reasons that the server gives. Any other is someone's own text.
var serverReasons = map[core.Text]string{
	"released": "", "revoked": "",
	"cancelled_by_claimant": "By the claimant",
	"ai_account_revoked":    "Its account was revoked",
	"wait_deadline":         "Its turn did not come in time",
	"not_admitted_in_time":  "Not admitted in time",
	"not_renewed_in_time":   "Not renewed in time",
	"refused_by_adapter":    "By an adapter",
	"resource_withdrawn":    "The resource was withdrawn",
}

func endReason(c claim.Claim) string {
	if worded, ok := serverReasons[c.EndReason]; ok {
		return worded
	}
	return string(c.EndReason)
}

// verdict returns what a claim's receipt says of the cleanup, or "" if it has none.
func verdict(c claim.Claim) string {
	var receipt claim.Receipt
	if json.Unmarshal(c.Receipt, &receipt) != nil {
		return ""
	}
	return ui.Sentence(receipt.Cleanup)
}

func blank(value core.JSON) bool {
	text := string(value)
	return text == "" || text == "null" || text == "{}" || text == "[]"
}

func utc(t core.Time) string { return t.Std().UTC().Format("2 Jan 2006, 15:04") }

var roles = []ui.Option{
	{Value: string(claim.Adapter), Label: "Adapter"},
	{Value: string(claim.Incumbent), Label: "Incumbent"},
	{Value: string(claim.Maintainer), Label: "Maintainer"},
}
