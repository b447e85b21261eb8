// Package signin holds the pages for signing in and out, step-up and a person's own security.
package signin

import (
	"postmq/core/human"
	"postmq/handlers/dashboard/page"
	"postmq/handlers/wire"
)

type pages struct {
	// awaitingCode carries a first factor that still needs its second.
	awaitingCode wire.Cookie
}

// Add adds the area's pages to the site.
func Add(site *page.Site) {
	p := pages{awaitingCode: site.Cookie("awaiting_code", human.CodeWait)}
	site.Public("GET /login", loginPage)
	site.Public("POST /login", p.login)
	site.Public("GET /login/code", p.codePage)
	site.Public("POST /login/code", p.code)
	site.Public("POST /logout", logout)
}
