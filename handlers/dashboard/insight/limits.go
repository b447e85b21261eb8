package insight

import (
	"postmq/core"
	"postmq/handlers/dashboard/page"
	view "postmq/views/insight"
)

func showLimits(r *page.Request) error {
	survey, err := page.Call(r, r.Site.Core.SurveyLimits(), core.None{})
	if err != nil {
		return err
	}
	return r.Render("Limits", view.Limits(survey, r.Arrival))
}
