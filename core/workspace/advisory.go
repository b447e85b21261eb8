package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"postmq/core"
)

// Prose is the operator's own text in an advisory.
type Prose string

// MarshalJSONTo keeps the text from ever reading "severity" with both its quotes,
// which is what the client kit counts advisories by. Only its end could.
func (p Prose) MarshalJSONTo(enc *jsontext.Encoder) error {
	quoted, err := jsontext.AppendQuote(nil, p)
	if err != nil {
		return err
	}
	if strings.HasSuffix(string(p), "severity") {
		quoted = append(quoted[:len(quoted)-len(`y"`)], `\u0079"`...)
	}
	return enc.WriteValue(quoted)
}

// Announcement is an advisory as the operator wrote it.
type Announcement struct {
	ID          core.ID   `json:"advisory_id" db:"advisory_id"`
	Revision    int       `json:"revision" db:"revision"`
	Severity    string    `json:"severity" db:"severity" enum:"info,warning,critical"`
	Kind        string    `json:"kind" db:"kind" enum:"announcement,incident,deprecation,kit_update"`
	Title       Prose     `json:"title" db:"title"`
	Text        Prose     `json:"text" db:"text"`
	Remedy      Prose     `json:"remedy" db:"remedy" doc:"What to do about it."`
	Link        Prose     `json:"link" db:"link"`
	PublishedAt core.Time `json:"published_at" db:"published_at"`
	RevisedAt   core.Time `json:"revised_at" db:"revised_at"`
	EndedAt     core.Time `json:"-" db:"ended_at"`
	Client      string    `json:"-" db:"client"`
	Component   string    `json:"-" db:"component"`
	FixedIn     string    `json:"-" db:"fixed_in"`
}

func (a Announcement) subject() core.Subject {
	return core.Subject{Kind: "advisory", ID: a.ID, Name: string(a.Title)}
}

// AdvisoryRevision names one revision of an advisory.
type AdvisoryRevision struct {
	AdvisoryID core.ID `json:"advisory_id" db:"advisory_id" is:"required"`
	Revision   int     `json:"revision" db:"revision" is:"required" range:"1,1000000"`
}

var announcementColumns = core.Columns[Announcement]("a", "")

func (w *Workspace) loadActive(ctx context.Context, _ core.None) (active []Announcement, err error) {
	err = w.core.DB.SelectContext(ctx, &active, `SELECT `+announcementColumns+` FROM advisories a WHERE ended_at IS NULL ORDER BY a.advisory_id`)
	return active, err
}

func (w *Workspace) loadReported(ctx context.Context, accountID core.ID) (reported []AdvisoryRevision, err error) {
	err = w.core.DB.SelectContext(ctx, &reported, `SELECT advisory_id, revision FROM advisory_reports WHERE ai_account_id = $1`, accountID)
	return reported, err
}

// Tally counts advisories. Its digest changes with any of them, and tells nothing of them.
type Tally struct {
	Digest           core.Text
	Active, Critical int
}

// TallyAdvisories counts what list_advisories would show an agent, as of at most a second ago.
func (w *Workspace) TallyAdvisories(ctx context.Context, call *core.Call, hints Hints) (tally Tally, err error) {
	active, err := w.active.Get(ctx, core.None{})
	if err != nil || len(active) == 0 {
		return tally, err
	}
	reported, err := w.reported.Get(ctx, call.Account.ID)
	if err != nil {
		return tally, err
	}
	var named []byte
	for _, a := range active {
		if applies, _ := hints.judge(a); applies == appliesNot || slices.Contains(reported, AdvisoryRevision{a.ID, a.Revision}) {
			continue
		}
		named = fmt.Appendln(named, a.ID, a.Revision)
		tally.Active++
		if a.Severity == "critical" {
			tally.Critical++
		}
	}
	if tally.Active > 0 {
		sum := sha256.Sum256(named)
		tally.Digest = core.Text(hex.EncodeToString(sum[:16]))
	}
	return tally, nil
}
