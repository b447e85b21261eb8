package webtest

import (
	"html"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"postmq/core"
	"postmq/core/human"
	"postmq/handlers/wire"
)

// Visitor uses the dashboard as a browser without scripts does: it keeps
// cookies and posts forms. Its Endpoint sends those cookies to REST too.
type Visitor struct {
	Endpoint
	// UserID is set for a visitor who came from SignedIn.
	UserID core.ID
}

// Visitor returns someone who is not signed in.
func (e Endpoint) Visitor() *Visitor {
	client := *e.HTTP
	client.Jar, _ = cookiejar.New(nil) // It cannot fail without options.
	e.HTTP = &client
	return &Visitor{Endpoint: e}
}

// SignedIn makes a person a member, if they are not one yet, and signs them in
// without the sign-in page. A new person's password is OwnerPassword.
func (w *Workspace) SignedIn(email string, role core.Role) *Visitor {
	s, t := w.server, w.server.t
	t.Helper()
	v := s.Visitor()
	password, err := s.Human.HashPassword(t.Context(), OwnerPassword)
	check(t, err)
	var token human.Token
	check(t, w.Operator().Transact(t.Context(), func(tx *core.Tx) error {
		err := tx.Get(&v.UserID, `SELECT (SELECT user_id FROM memberships JOIN users USING (user_id) WHERE workspace_id = $1 AND email = $2)`, w.ID, email)
		if err == nil && v.UserID.IsZero() {
			var member human.Member
			member, err = human.AddMember(t.Context(), tx, human.Email(email), password, role)
			v.UserID = member.UserID
		}
		if err != nil {
			return err
		}
		token, err = s.Human.StartSession(t.Context(), tx, human.NewSession{UserID: v.UserID, WorkspaceID: w.ID, Method: human.ByPassword})
		return err
	}))

	origin, err := url.Parse(s.URL)
	check(t, err)
	people, err := wire.NewPeople(s.Human, s.Core.Key, origin)
	check(t, err)
	response := httptest.NewRecorder()
	check(t, people.Session.Set(response, httptest.NewRequest(http.MethodGet, "/", nil), string(token)))
	cookie, err := http.ParseSetCookie(response.Header().Get("Set-Cookie"))
	check(t, err)
	v.HTTP.Jar.SetCookies(origin, []*http.Cookie{cookie})
	return v
}

// Owner is SignedIn for the workspace's first owner.
func (w *Workspace) Owner() *Visitor { return w.SignedIn(OwnerEmail, core.Owner) }

// StepUp marks the person's sign-ins as freshly confirmed.
func (s *Server) StepUp(v *Visitor) {
	s.t.Helper()
	s.Exec(`UPDATE sign_ins SET stepped_up_at = $2 WHERE user_id = $1`, v.UserID, s.Core.Now())
}

// MarkMFA makes the person count as enrolled, though no code will work for them.
func (s *Server) MarkMFA(v *Visitor) {
	s.t.Helper()
	s.Exec(`UPDATE sign_ins SET with_mfa = true WHERE user_id = $1`, v.UserID)
	s.Exec(`UPDATE users SET mfa_enrolled_at = $2 WHERE user_id = $1`, v.UserID, s.Core.Now())
}

// Page is a response from the dashboard.
type Page struct {
	Status int
	Header http.Header
	HTML   string

	t       testing.TB
	visitor *Visitor
}

// Get asks for a page, and follows no redirect.
func (v *Visitor) Get(path string) Page {
	v.t.Helper()
	return v.page(Request{Method: http.MethodGet, Path: path})
}

// Post submits a form, given as names and values in turn, and follows no redirect.
func (v *Visitor) Post(path string, fields ...string) Page {
	v.t.Helper()
	form := url.Values{}
	for i := 0; i+1 < len(fields); i += 2 {
		form.Add(fields[i], fields[i+1])
	}
	header := http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Sec-Fetch-Site": {"same-origin"}}
	return v.page(Request{Method: http.MethodPost, Path: path, Body: form.Encode(), Header: header})
}

func (v *Visitor) page(request Request) Page {
	v.t.Helper()
	response := v.Do(request)
	return Page{Status: response.Status, Header: response.Header, HTML: string(response.Body), t: v.t, visitor: v}
}

// HasStatus fails the test unless this is the HTTP status.
func (p Page) HasStatus(status int) Page {
	p.t.Helper()
	if p.Status != status {
		p.t.Fatalf("status %d, want %d; Location %q; page:\n%s", p.Status, status, p.Header.Get("Location"), p.main())
	}
	return p
}

// RedirectsTo fails the test unless the response is a 303 to this address.
func (p Page) RedirectsTo(location string) Page {
	p.t.Helper()
	if got := p.HasStatus(http.StatusSeeOther).Header.Get("Location"); got != location {
		p.t.Fatalf("redirected to %q, want %q", got, location)
	}
	return p
}

// Follow fails the test unless the response is a 303, and gets where it leads.
func (p Page) Follow() Page {
	p.t.Helper()
	return p.visitor.Get(p.HasStatus(http.StatusSeeOther).Header.Get("Location"))
}

// Shows fails the test unless the page holds each text, once unescaped.
func (p Page) Shows(texts ...string) Page {
	p.t.Helper()
	return p.holds(true, texts)
}

// Lacks fails the test if the page holds any of the texts, once unescaped.
func (p Page) Lacks(texts ...string) Page {
	p.t.Helper()
	return p.holds(false, texts)
}

func (p Page) holds(want bool, texts []string) Page {
	p.t.Helper()
	for _, text := range texts {
		if strings.Contains(html.UnescapeString(p.HTML), text) != want {
			p.t.Fatalf("page (status %d) holds %q: %t, want %t:\n%s", p.Status, text, !want, want, p.main())
		}
	}
	return p
}

// main returns the start of what is particular to the page, for a failure's message.
func (p Page) main() string {
	rest := p.HTML[max(0, strings.Index(p.HTML, "<main")):]
	return rest[:min(len(rest), 3000)]
}
