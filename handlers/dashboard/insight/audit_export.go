package insight

import (
	"encoding/csv"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"postmq/core"
	"postmq/core/workspace"
	"postmq/handlers/dashboard/page"
)

var exportColumns = []string{
	"at", "event_id", "type", "actor_kind", "actor_name", "actor_id", "actor_credential_id",
	"subject_kind", "subject_name", "subject_id", "address", "request_id", "details",
}

// exportPatience is how long the browser has to take each page of an export.
const exportPatience = time.Minute

// exportAudit streams every event that passes the filters, holding one page at a time.
func exportAudit(r *page.Request) error {
	filter, err := auditFilter(r)
	if err != nil {
		return retryAudit(r, err)
	}
	filter.Limit = new(200)
	first, err := page.Call(r, r.Site.Workspace.BrowseAuditLog(), filter)
	if err != nil {
		return retryAudit(r, err)
	}

	r.W.Header().Set("Content-Type", "text/csv; charset=utf-8")
	r.W.Header().Set("Content-Disposition", `attachment; filename="postmq-audit-`+r.Call.Now.Format(time.DateOnly)+`.csv"`)
	if err := writeEvents(r, filter, first); err != nil && r.Context().Err() == nil {
		// Breaking the connection fails the download. The last row is for a proxy
		// that speaks HTTP/1.0 to us, and so cannot tell a break from the end.
		_, _ = io.WriteString(r.W, "INCOMPLETE: this export failed part way. Export it again.\r\n")
		_ = http.NewResponseController(r.W).Flush()
		panic(fmt.Errorf("export the audit log: %w", err))
	}
	return nil
}

func writeEvents(r *page.Request, filter workspace.BrowseInput, list workspace.EventList) error {
	// Without the byte order mark, Excel reads the file in a legacy encoding.
	if _, err := io.WriteString(r.W, "\uFEFF"); err != nil {
		return err
	}
	file := csv.NewWriter(r.W)
	file.UseCRLF = true
	for rows := [][]string{exportColumns}; ; rows = rows[:0] {
		for _, event := range list.Events {
			row, err := exportRow(event)
			if err != nil {
				return err
			}
			rows = append(rows, row)
		}
		err := http.NewResponseController(r.W).SetWriteDeadline(time.Now().Add(exportPatience))
		if err == nil {
			err = file.WriteAll(rows)
		}
		if err != nil || list.NextCursor.IsZero() {
			return err
		}
		filter.Cursor = list.NextCursor
		if list, err = page.Call(r, r.Site.Workspace.BrowseAuditLog(), filter); err != nil {
			return err
		}
	}
}

func exportRow(e core.AuditEvent) ([]string, error) {
	details, err := json.Marshal(e.Facts, json.Deterministic(true))
	return []string{
		e.At.String(), e.ID.String(), e.Type, string(e.Actor.Kind), inert(e.Actor.Name), e.Actor.ID.String(), e.Actor.CredentialID.String(),
		e.Subject.Kind, inert(e.Subject.Name), e.Subject.ID.String(), string(e.Address), e.RequestID.String(), inert(string(details)),
	}, err
}

// formulaStart finds where a spreadsheet could start a formula: at the start of
// a cell, or after what some locales and import settings take to end one.
var formulaStart = regexp.MustCompile(`(^|[;\t\r\n])([ \p{Z}\p{Cf}"]*[=+\-@＝＋－＠])`)

// inert keeps text from being run as a formula, with the apostrophe that marks a cell as text.
func inert(text string) string {
	if !strings.ContainsAny(text, "=+-@＝＋－＠") {
		return text
	}
	return formulaStart.ReplaceAllString(text, "$1'$2")
}
