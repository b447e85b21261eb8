package resources

import (
	"errors"

	"postmq/core"
	"postmq/handlers/dashboard/page"
	view "postmq/views/resources"
)

func grantRole(r *page.Request) error {
	return finish(r, view.RoleForm, "The role was granted.", submitRole(r))
}

// submitRole takes the account by its name, which is what people know it by.
func submitRole(r *page.Request) error {
	grant := r.Site.Claims.GrantRole()
	if err := grant.Spec.Access.Check(r.Call); err != nil {
		return err
	}
	party, err := page.Submit(r, r.Site.Queue.FindParty(), "name")
	if err != nil {
		return err
	}
	input := r.Input("resource_id", "role")
	input.Params = append(input.Params, core.Param{Name: "ai_account_id", Value: party.ID.String()})
	_, err = core.Submit(r.Context(), r.Call, grant, input)
	if refusal, ok := errors.AsType[*core.Error](err); ok && refusal.Code == core.NotFound {
		return core.Malformed("name", "must be an AI account, not a person")
	}
	return err
}
