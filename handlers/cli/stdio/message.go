package stdio

import (
	"cmp"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"postmq/core"
	"postmq/handlers/cli/client"
)

// asSent leaves it to the server to refuse a payload, and to name the field.
var asSent = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))

// firstWithHeaders is the first revision whose requests repeat their method and name in headers.
const firstWithHeaders = "2026-07-28"

// message is as much of a JSON-RPC message as forwarding needs.
type message struct {
	JSONRPC string    `json:"jsonrpc"`
	ID      core.JSON `json:"id"`
	Method  string    `json:"method"`
	Params  struct {
		Meta struct {
			Version string `json:"io.modelcontextprotocol/protocolVersion"`
		} `json:"_meta"`
		Name      string    `json:"name"`
		URI       string    `json:"uri"`
		RequestID core.JSON `json:"requestId"`
		Arguments core.JSON `json:"arguments"`
	} `json:"params"`
	Result struct {
		Version string `json:"protocolVersion"`
	} `json:"result"`
}

// peek reads what it can. A member of the wrong type is the server's to refuse, and hides no id.
func peek(raw core.JSON) (m message) {
	_ = json.Unmarshal(raw, &m, asSent, jsonv1.ReportErrorsWithLegacySemantics(true))
	return m
}

func (m message) wantsAnswer() bool { return m.ID != nil && m.Method != "" }

// isLongPoll reports whether the call may wait, and lease what arrives meanwhile.
func (m message) isLongPoll() bool {
	var arguments struct {
		Wait core.JSON `json:"wait"`
	}
	return m.Params.Name == "get_pending" && json.Unmarshal(m.Params.Arguments, &arguments, asSent) == nil &&
		strings.ContainsAny(string(arguments.Wait), "123456789")
}

// request wraps a line. negotiated is the revision that initialize agreed on, if any.
func (m message) request(line []byte, negotiated string) client.Request {
	header := http.Header{"Accept": {"application/json, text/event-stream"}}
	version := cmp.Or(m.Params.Meta.Version, negotiated)
	if version != "" && m.Method != "initialize" {
		header.Set("Mcp-Protocol-Version", headerValue(version))
	}
	if version >= firstWithHeaders && m.Method != "" {
		header.Set("Mcp-Method", headerValue(m.Method))
		if name := cmp.Or(m.Params.Name, m.Params.URI); name != "" {
			header.Set("Mcp-Name", headerValue(name))
		}
	}
	// Only a tool changes anything, and a batch may hold one.
	return client.Request{Method: http.MethodPost, Path: "/mcp", Header: header, Body: line, Repeatable: m.Method != "" && m.Method != "tools/call"}
}

// headerValue uses MCP's own encoding for text that a header cannot carry.
func headerValue(text string) string {
	if strings.TrimSpace(text) == text && !strings.HasPrefix(text, "=?base64?") && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	return "=?base64?" + base64.StdEncoding.EncodeToString([]byte(text)) + "?="
}

// failure is the answer to a request that the server's MCP never answered.
type failure struct {
	JSONRPC string    `json:"jsonrpc"`
	ID      core.JSON `json:"id"`
	Error   struct {
		Code    int       `json:"code"`
		Message string    `json:"message"`
		Data    core.JSON `json:"data,omitzero"`
	} `json:"error"`
}

func newFailure(id core.JSON, code int, cause error) failure {
	f := failure{JSONRPC: "2.0", ID: id}
	f.Error.Code, f.Error.Message = code, core.Redact(cause.Error())
	if refusal, ok := errors.AsType[*client.Refusal](cause); ok && refusal.Code != "" {
		if f.Error.Data = refusal.Body; refusal.Status == http.StatusBadRequest {
			f.Error.Code = jsonrpc.CodeInvalidRequest
		}
	}
	return f
}
