package insight

import (
	"postmq/core"
	"postmq/handlers/dashboard/page"
	view "postmq/views/insight"
)

func showOverview(r *page.Request) (err error) {
	var o view.Overview
	if o.Traffic, err = page.Submit(r, r.Site.Queue.GetTraffic(), "period"); err != nil {
		return err
	}
	if o.Inboxes, err = page.Call(r, r.Site.Queue.SurveyInboxes(), core.None{}); err != nil {
		return err
	}
	if o.Failures, err = page.Call(r, r.Site.Queue.SurveyFailures(), core.None{}); err != nil {
		return err
	}
	if o.Credentials, err = page.Call(r, r.Site.Core.SurveyCredentials(), core.None{}); err != nil {
		return err
	}
	if o.Stuck, err = page.Call(r, r.Site.Claims.SurveyStuck(), core.None{}); err != nil {
		return err
	}
	return r.Render("Overview", o.Page())
}
