package insight_test

import (
	"encoding/csv"
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"postmq/core"
	"postmq/web/webtest"
)

// record writes an event of the type test.noted for each name, which is also its one fact.
func record(t *testing.T, w *webtest.Workspace, names ...string) {
	t.Helper()
	err := w.Operator().Transact(t.Context(), func(tx *core.Tx) error {
		for _, name := range names {
			if err := tx.Audit(t.Context(), "test.noted", core.Subject{Kind: "note", Name: name}, core.Facts{"text": name}); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func numbered(n int) (names []string) {
	for i := range n {
		names = append(names, "note-"+strconv.Itoa(i)+".")
	}
	return names
}

func export(t *testing.T, v *webtest.Visitor, query string) [][]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(v.Get("/audit/export?" + query).HasStatus(http.StatusOK).HTML)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return rows[1:]
}

func TestAuditFilters(t *testing.T) {
	s, w := start(t)
	record(t, w, "earlier")
	firstDay := url.QueryEscape(s.Clock.Now().UTC().Format("January 2, 2006"))
	s.Clock.Advance(48 * time.Hour)
	record(t, w, markup)
	w.Admin.REST().Call("create_ai_account", webtest.Args{"friendly_name": "newcomer"}).OK()
	owner := w.Owner()

	staysText(t, owner.Get("/audit").Shows("earlier", "newcomer", "127.0.0.1"))
	owner.Get("/audit?type=+TEST+").Shows("earlier", "/audit/export?type=TEST").Lacks("newcomer")
	owner.Get("/audit?actor=" + w.Admin.AccountID.String()).Shows("newcomer").Lacks("earlier")
	bySubject := "/audit?subject_id=" + w.Account("bystander").String()
	owner.Get("/accounts/" + strings.TrimPrefix(bySubject, "/audit?subject_id=")).Shows(bySubject)
	owner.Get(bySubject+"+").Shows("bystander", "/audit/export?subject_id=").Lacks("newcomer", "earlier")
	history := "/audit?subject_id=" + w.Admin.CredentialID.String()
	owner.Get("/connections/" + w.Admin.CredentialID.String()).Shows(history)
	owner.Get(history).Shows("credential.issued").Lacks("newcomer")
	owner.Get("/audit?subject_id=bystander").HasStatus(http.StatusBadRequest).Shows("Subject must be an id")
	owner.Get("/audit?since=yesterday").Shows("newcomer").Lacks("earlier")
	owner.Get("/audit?since=" + firstDay + "&until=" + firstDay).Shows("earlier").Lacks("newcomer")
	staysText(t, owner.Get("/audit?actor="+url.QueryEscape(markup)).Shows("No events match"))

	for _, path := range []string{"/audit", "/audit/export"} {
		owner.Get(path+"?since=1/2/2027&actor=kept").HasStatus(http.StatusBadRequest).
			Shows("Since could have the day or the month first", `value="1/2/2027"`, `value="kept"`)
		owner.Get(path + "?since=today&until=yesterday").HasStatus(http.StatusBadRequest).Shows("Until must be later than Since")
		owner.Get(path + "?actor=%00%ff").HasStatus(http.StatusBadRequest)
	}
	owner.Get("/audit?cursor=x").HasStatus(http.StatusBadRequest).Shows("cursor must be an id")
}

func TestAuditPagesAndExportsEveryEventOnce(t *testing.T) {
	_, w := start(t)
	names := numbered(450)
	record(t, w, names...)
	owner := w.Owner()

	first := owner.Get("/audit?type=test").Shows("note-449.", "note-400.").Lacks("note-399.")
	next := regexp.MustCompile(`href="([^"]*)"[^>]*rel="next"`).FindStringSubmatch(first.HTML)[1]
	owner.Get(html.UnescapeString(next)).Shows("note-399.", "note-350.", `value="test"`).Lacks("note-400.")

	rows := export(t, owner, "type=test.noted")
	if len(rows) != len(names) {
		t.Fatalf("exported %d events, want %d", len(rows), len(names))
	}
	for i, row := range rows {
		if want := names[len(names)-1-i]; row[8] != want || row[12] != `{"text":"`+want+`"}` {
			t.Fatalf("row %d is %q, want %s", i, row, want)
		}
	}
}

func TestExportRunsNoFormula(t *testing.T) {
	_, w := start(t)
	want := map[string]bool{}
	for name, cell := range map[string]string{
		"=1+1": "'=1+1", "+1": "'+1", "-1": "'-1", "@SUM(A1)": "'@SUM(A1)", " =1": "' =1", "＝1": "'＝1",
		"\t=1": "\t'=1", "a;=1": "a;'=1", "a\n=1": "a\n'=1", `a-b, "é"@c`: `a-b, "é"@c`,
	} {
		record(t, w, name)
		want[cell] = true
	}
	for _, row := range export(t, w.Owner(), "type=test") {
		if !want[row[8]] || strings.Contains(row[12], ";=") {
			t.Errorf("exported %q with %q", row[8], row[12])
		}
		delete(want, row[8])
	}
	if len(want) > 0 {
		t.Errorf("not exported: %v", want)
	}
}

func TestAnExportThatFailsDoesNotLookWhole(t *testing.T) {
	s, w := start(t)
	record(t, w, "unreadable")
	record(t, w, numbered(250)...)
	s.Exec(`UPDATE audit_events SET facts = '[]' WHERE subject_name = 'unreadable'`)

	response, err := w.Owner().HTTP.Get(s.URL + "/audit/export")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil || !strings.Contains(string(body), "note-249.") || !strings.Contains(string(body), "\r\nINCOMPLETE") {
		t.Fatalf("the download ended with %v, after %q", err, body[max(0, len(body)-200):])
	}
}
