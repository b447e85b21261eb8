package access

import (
	"fmt"
	"strconv"
	"strings"

	"postmq/core"
	"postmq/views/ui"
)

// Secret is the one sight of a credential's plaintext.
type Secret struct {
	core.Issued
	APIURL, MCPURL string
	// Rotation is set when the credential replaces another.
	Rotation *Rotation
}

// client is how one MCP client is told of the server.
type client struct {
	name, how, where, config string
}

const (
	claudeCodeConfig = `claude mcp add --transport http postmq %s --header %s`

	// Codex ignores a table named headers, and refuses bearer_token.
	codexConfig = `[mcp_servers.postmq]
url = %q
http_headers = { Authorization = %q }`

	// The kit falls back to its makers' hosted service for either address that is
	// not set, and would send the credential there.
	kitConfig = `export POSTMQ_API_URL=%s
export POSTMQ_MCP_URL=%s
export POSTMQ_CREDENTIAL=%s`

	cursorConfig = `{"mcpServers": {"postmq": {"url": %s, "headers": {"Authorization": %s}}}}`
	vsCodeConfig = `{"servers": {"postmq": {"type": "http", "url": %s, "headers": {"Authorization": %s}}}}`
)

func (s Secret) clients() []client {
	bearer := "Bearer " + s.Plaintext
	asJSON := func(layout string) string {
		return ui.Indent(fmt.Appendf(nil, layout, strconv.Quote(s.MCPURL), strconv.Quote(bearer)))
	}
	claudeCode := fmt.Sprintf(claudeCodeConfig, shellQuote(s.MCPURL), shellQuote("Authorization: "+bearer))
	if s.Rotation != nil {
		claudeCode = "claude mcp remove postmq\n" + claudeCode // Adding does not replace.
	}
	return []client{
		{"Claude Code", "Run this in the folder where the agent works, then start Claude Code there.", "Terminal", claudeCode},
		{"Codex", "Put this in the file, then restart Codex.", "~/.codex/config.toml", fmt.Sprintf(codexConfig, s.MCPURL, bearer)},
		{"Cursor", "Put this in the file, beside any servers that it lists, then restart Cursor.", "~/.cursor/mcp.json", asJSON(cursorConfig)},
		{"VS Code", "Run “MCP: Open User Configuration” from the Command Palette, put this in the file, then start the server.", "mcp.json", asJSON(vsCodeConfig)},
		{
			"Client kit", "Set all three where the agent starts. Without both addresses, the public client kit sends the credential to the hosted service.",
			"Shell profile", fmt.Sprintf(kitConfig, shellQuote(s.APIURL), shellQuote(s.MCPURL), shellQuote(s.Plaintext)),
		},
	}
}

// clientsByURL is clients for OAuth, which needs no secret.
func clientsByURL(mcpURL string) []client {
	word, text := shellQuote(mcpURL), strconv.Quote(mcpURL)
	return []client{
		{"Claude Code", "Run this, then choose postmq under /mcp in Claude Code to sign in.", "Terminal", "claude mcp add --transport http postmq " + word},
		{"Codex", "Run this. If no browser opens, run “codex mcp login postmq”.", "Terminal", "codex mcp add postmq --url " + word},
		{"Cursor", "Put this in the file, then connect postmq in Cursor’s MCP settings.", "~/.cursor/mcp.json", `{"mcpServers": {"postmq": {"url": ` + text + `}}}`},
		{"VS Code", "Run this, then start the server and let it sign in.", "Terminal", "code --add-mcp " + shellQuote(`{"name": "postmq", "type": "http", "url": `+text+`}`)},
		{"Other", "Add this as a remote MCP server, or as a custom connector.", "URL", mcpURL},
	}
}

func whoami(origin, plaintext string) string {
	return "curl -sS " + shellQuote(origin+"/v1/whoami") + " -H " + shellQuote("Authorization: Bearer "+plaintext)
}

func shellQuote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

// adminCurl is a call to an administrative route, for an empty state.
func adminCurl(origin, path, body string) string {
	return "curl -sS " + shellQuote(origin+path) + ` -H "Authorization: Bearer $ADMIN" \` +
		"\n  -H 'Content-Type: application/json' -d " + shellQuote(body)
}
