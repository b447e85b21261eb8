package team

import (
	"io"
	"net/http"
	"time"

	"postmq/core"
	"postmq/handlers/dashboard/page"
	"postmq/views/team"
)

// showExport asks for the step-up first, so that the button downloads at once.
func showExport(r *page.Request) error {
	if err := r.Site.Workspace.Export().Spec.Access.Check(r.Call); err != nil {
		return err
	}
	return r.Render("Export records", team.Export())
}

func export(r *page.Request) error {
	records, err := page.Call(r, r.Site.Workspace.Export(), core.None{})
	if err != nil {
		return err
	}
	r.W.Header().Set("Content-Type", "application/jsonl")
	r.W.Header().Set("Content-Disposition", `attachment; filename="postmq-`+r.Call.Workspace.ID.String()+"-"+r.Call.Now.Format(time.DateOnly)+`.jsonl"`)
	if err := records.Send(r.Context(), patientWriter{r.W}); err != nil && r.Context().Err() == nil {
		// Breaking the connection fails the download. The line is for a proxy that hides the break.
		_, _ = io.WriteString(r.W, "INCOMPLETE: this export failed part way. Export it again.\n")
		_ = http.NewResponseController(r.W).Flush()
		panic(err)
	}
	return nil
}

// patientWriter gives the browser time for each batch, however long the whole takes.
type patientWriter struct{ to http.ResponseWriter }

func (w patientWriter) Write(batch []byte) (int, error) {
	if err := http.NewResponseController(w.to).SetWriteDeadline(time.Now().Add(2 * time.Minute)); err != nil {
		return 0, err
	}
	return w.to.Write(batch)
}
