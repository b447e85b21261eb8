package journal_test

import (
	"strconv"
	"strings"
	"testing"

	"postmq/core"
)

func TestSearchFindsWordsIdentifiersAndPaths(t *testing.T) {
	t.Parallel()
	d := newDesk(t, core.ViaREST)
	for title, body := range map[string]string{
		"camel":    "Call `parseConfigFile()` or parseConfig, through HTTPServer.",
		"snake":    "Fields such as message_lease_id use snake_case.",
		"longer":   "loadUserProfileCache",
		"path":     "The retries are in core/queue/nack.go.",
		"apart":    "core/claim/ack.go, and a queue that you nack",
		"greek":    "ΟΔΥΣΣΕΥΣ und die Straße, ПРИВЕТ, İSTANBUL, cafe\u0301",
		"japanese": "東京都のデータベースはPostgreSQLです",
	} {
		d.decide(title, body)
	}
	for want, searches := range map[string][]string{
		"camel":    {"parseConfig", "PARSECONFIGFILE", "config", "parse_config", "httpserver", "server"},
		"snake":    {"snake_case", "SnakeCase", "case", "lease_id", "messageLeaseID"},
		"longer":   {"loadUserProfile", "UserProfileCache"},
		"path":     {"core/queue/nack.go", "nack.go", "queue/nack", `core\queue`, "retry", "the retrying"},
		"apart":    {"claim nack", "ack.go"},
		"greek":    {"οδυσσευς", "STRASSE", "привет", "istanbul", "CAFÉ"},
		"japanese": {"東京", "京", "データベース", "postgresql"},
	} {
		for _, search := range searches {
			d.titles("query_decisions", args{"search": search}, "decisions", want)
		}
	}
	for _, search := range []string{"marmot", "config marmot", `' & | ! :* (`, "京東"} {
		d.titles("query_decisions", args{"search": search}, "decisions")
	}
	d.malformed("query_decisions", args{"search": "The down"}, "search")

	// The longest body, made of words that all differ, fits in the index.
	var body strings.Builder
	for i := 0; body.Len() < 262_000; i++ {
		body.WriteString("a" + strconv.FormatInt(int64(i), 36) + "B_")
	}
	d.decide("long", body.String()+" wombat")
	d.titles("query_decisions", args{"search": "wombat"}, "decisions", "long")
}

func TestSearchRanksAndPages(t *testing.T) {
	t.Parallel()
	d := newDesk(t, core.ViaREST)
	d.decide("Leases", "")
	d.decide("Often", "A lease, a lease and another lease.")
	once := d.decide("Once", "A lease.")
	search := args{"search": "lease", "limit": 2}
	search["cursor"] = d.titles("query_decisions", search, "decisions", "Leases", "Often").String("next_cursor")
	d.titles("query_decisions", search, "decisions", "Once").Has("next_cursor", nil)
	d.malformed("query_decisions", args{"search": "often", "cursor": once}, "cursor")

	// An old title still wins when the word is in more new bodies than are ranked.
	for range 250 {
		d.decide("Filler", "lease")
	}
	d.titles("query_decisions", args{"search": "lease", "limit": 1}, "decisions", "Leases").Has("truncated", true)
}
