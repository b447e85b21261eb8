package team

import "postmq/handlers/dashboard/page"

// Add adds the area's pages to the site.
func Add(site *page.Site) {
	site.Public("GET /setup", byLink(showSetup))
	site.Public("POST /setup", byLink(setUp))
	site.Public("GET /invite", byLink(showInvitation))
	site.Public("POST /invite", byLink(acceptInvitation))
	site.Public("POST /invite/sign-in", byLink(signInToAccept))
	site.Public("GET /reset", byLink(showReset))
	site.Public("POST /reset", byLink(reset))

	site.Handle("GET /members", showMembers)
	site.Handle("POST /members", invite)
	site.Handle("POST /members/leave", leave)
	site.Handle("POST /members/links/{link_id}/cancel", cancelLink)
	site.Handle("GET /members/{user_id}", showMember)
	site.Handle("POST /members/{user_id}", changeRole)
	site.Handle("POST /members/{user_id}/remove", removeMember)
	site.Handle("POST /members/{user_id}/reset-link", createResetLink)

	site.Personal("POST /workspace", switchWorkspace)
	site.Handle("GET /settings", showSettings)
	site.Handle("POST /settings/name", rename)
	site.Handle("POST /settings/projects", createProject)
	site.Handle("GET /settings/projects/{project_id}", showProject)
	site.Handle("POST /settings/projects/{project_id}", updateProject)
	site.Handle("POST /settings/projects/{project_id}/archive", changeProject(site.Workspace.ArchiveProject(), "The project is archived."))
	site.Handle("POST /settings/projects/{project_id}/unarchive", changeProject(site.Workspace.UnarchiveProject(), "The project is open again."))
	site.Handle("POST /settings/projects/{project_id}/set-default", changeProject(site.Workspace.SetDefaultProject(), "The project is now the default."))
	site.Handle("GET /settings/export", showExport)
	site.Handle("POST /settings/export", export)
	site.Handle("GET /settings/delete", showDelete)
	site.Handle("POST /settings/delete", deleteWorkspace)
}

// byLink keeps the token in a page's address out of the Referer of all that the
// page loads. With no-referrer, browsers would post its form from the origin "null".
func byLink(handler page.Handler) page.Handler {
	return func(r *page.Request) error {
		r.W.Header().Set("Referrer-Policy", "strict-origin")
		return handler(r)
	}
}

// field returns one field of the form, as it was typed.
func field(r *page.Request, name string) string { return r.Values().Values.Get(name) }
