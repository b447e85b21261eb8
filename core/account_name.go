package core

import (
	"cmp"
	"strconv"
	"strings"
)

// FreeName suggests a name that no AI account has, as near as it can be to the
// one wanted: claude-code for "Claude Code", then claude-code-2 and so on.
func (c CredentialChoices) FreeName(wanted string) string {
	const longestStem = 40
	stem := strings.Join(strings.FieldsFunc(strings.ToLower(wanted), func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < '0' || r > '9')
	}), "-")
	stem = cmp.Or(strings.TrimSuffix(stem[:min(len(stem), longestStem)], "-"), "agent")

	taken := map[string]bool{ServerName: true}
	for _, account := range c.Accounts {
		taken[account.Name] = true
	}
	name := stem
	for n := 2; taken[name]; n++ {
		name = stem + "-" + strconv.Itoa(n)
	}
	return name
}
