package queue

import (
	"context"

	"postmq/core"
)

// ValidateInput is the input of validate.
type ValidateInput struct {
	Template        string    `json:"template" is:"lower" max:"64"`
	TemplateVersion *int      `json:"template_version" range:"1,1000000000"`
	Payload         core.JSON `json:"payload" is:"required" max:"262144"`
}

// Validation is the result of validate.
type Validation struct {
	Valid  bool           `json:"valid"`
	Errors []core.Problem `json:"errors"`
}

// Validate declares validate.
func (q *Queue) Validate() core.Op[ValidateInput, Validation] {
	return core.Op[ValidateInput, Validation]{
		Spec: core.Spec{
			Name:    "validate",
			Summary: "Check a payload against a template without sending it.",
			Route:   "POST /v1/messages/validate",
			Access:  core.Scoped(core.ScopeValidate).OrPerson(core.Viewer),
			Bucket:  core.BucketValidate,
			Codes:   []core.Code{TemplateNotFound, core.PayloadTooLarge},
		},
		Run: func(ctx context.Context, call *core.Call, in ValidateInput) (Validation, error) {
			template, err := q.template(ctx, call.Workspace.ID, in.Template, in.TemplateVersion)
			if err != nil {
				return Validation{}, err
			}
			problems := template.check(in.Payload)
			return Validation{Valid: len(problems) == 0, Errors: problems}, nil
		},
	}
}
