package consent

import (
	"postmq/handlers/dashboard/page"
	view "postmq/views/consent"
	"postmq/views/ui"
)

// codePage never fills the code in from its address, so that a link alone cannot lead to an approval.
func codePage(r *page.Request) error {
	if err := enterWorkspace(r); err != nil {
		return err
	}
	if !canApprove(r) {
		return show(r, view.Screen{Action: "/device"}, ui.Form{})
	}
	return showCode(r, ui.Form{})
}

func showCode(r *page.Request, form ui.Form) error {
	return r.RenderBare("Connect a device", view.DeviceCode(form))
}

func device(r *page.Request) error {
	if err := enterWorkspace(r); err != nil {
		return err
	}
	screen := view.Screen{Action: "/device", Field: "user_code", Value: r.PostForm.Get("user_code")}
	if !canApprove(r) && !answered(r) {
		return show(r, screen, ui.Form{})
	}
	request, err := page.Submit(r, r.Site.OAuth.FindDeviceRequest(), "user_code")
	if err != nil {
		return r.Retry(err, func(form ui.Form) error { return showCode(r, form) })
	}
	screen.Client, screen.Asked, screen.Device = request.Client, request.Scopes, &request

	last := "/device/approved"
	switch {
	case !answered(r):
		return show(r, screen, ui.Form{})
	case denied(r):
		last = "/device/denied"
		_, err = page.Submit(r, r.Site.OAuth.DenyDevice(), "user_code")
	default:
		_, err = approve(r, r.Site.OAuth.ApproveDevice(), screen)
	}
	if err != nil {
		return r.Retry(err, func(form ui.Form) error { return show(r, screen, form) })
	}
	return r.Redirect(last, "")
}
