package web_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"postmq/core"
	"postmq/core/queue"
	"postmq/web/webtest"
)

var mailBuiltins = strings.Fields(`answer delivery_notice freeform handoff question resource_handoff resource_notice
	review_request status_update task task_result`)

func (m mailroom) publish(name, schema string) webtest.Response {
	m.t.Helper()
	return m.admin.Call("publish_template", mailArgs{"name": name, "description": "For a test.", "schema": json.RawMessage(schema)})
}

func (m mailroom) validate(template, payload string) webtest.Response {
	m.t.Helper()
	return m.sender.Call("validate", mailArgs{"template": template, "payload": json.RawMessage(payload)}).OK()
}

func TestMailBuiltInTemplatesAcceptTheirExamples(t *testing.T) {
	eachMailroom(t, func(_ *testing.T, m mailroom) {
		for _, name := range mailBuiltins {
			example := m.sender.Call("get_template", mailArgs{"name": name}).OK().Has("template.version", 1).JSON("template.example")
			m.validate(name, string(example)).Has("valid", true).Has("errors", []string{})
			m.validate(name, `7`).Has("valid", name == "freeform")
			sent := m.sender.Call("send", mailToBob(mailArgs{"template": name, "payload": example}))
			if strings.HasSuffix(name, "_notice") {
				sent.Refused(core.Forbidden)
			} else {
				m.takes(m.collector, nil, sent.OK().String("message_id"))[0].Has("template", name)
			}
			m.publish(name, `{}`).Refused(core.ResourceConflict)
		}
	})
}

func TestMailTemplatesAreListedOnceByName(t *testing.T) {
	eachMailroom(t, func(t *testing.T, m mailroom) {
		for _, name := range []string{"aaa", "memo", "memo", "zzz"} {
			m.publish(name, `true`).HasStatus(http.StatusCreated)
		}
		want := slices.Sorted(slices.Values(append([]string{"aaa", "memo", "zzz"}, mailBuiltins...)))
		if got := mailPages(m.sender, "list_templates", "templates", "name"); !slices.Equal(got, want) {
			t.Errorf("listed %v, want %v", got, want)
		}
		m.Workspace().Agent("carol").REST().Call("get_template", mailArgs{"name": "memo"}).Refused(queue.TemplateNotFound)
	})
}

func TestMailProblemsAreNamedByJSONPointer(t *testing.T) {
	eachMailroom(t, func(_ *testing.T, m mailroom) {
		m.publish("memo", `{"properties":{"a/b~":{"items":{"type":"integer"}},"n":{"maximum":9007199254740992}}}`).OK()
		const payload = `{"a/b~":[1,"x"],"n":9007199254740993}`
		problems := m.validate("memo", payload).Has("valid", false).Has("errors.0.path", "/a~1b~0/1").Has("errors.1.path", "/n")
		m.sender.Call("send", mailToBob(mailArgs{"template": "memo", "payload": json.RawMessage(payload)})).
			Refused(queue.PayloadInvalid).Has("error.details.errors", problems.JSON("errors"))
		m.alice.REST().Call("validate", mailArgs{"template": "memo", "payload": json.RawMessage(`{"n":1e999999999}`)}).
			OK().Has("valid", false).Has("errors.0.path", "/n")
		m.takes(m.collector, nil)
	})
}

func TestMailFormatsAreAsserted(t *testing.T) {
	m := restMailroom(t)
	for format, good := range map[string]string{
		"email": "a@example.com", "date-time": "2027-01-02T09:44:00Z", "uri": "https://example.com/", "ipv4": "192.0.2.1",
		"uuid": "123e4567-e89b-12d3-a456-426614174000", "duration": "PT5M",
	} {
		m.publish(format, fmt.Sprintf(`{"$schema":"https://json-schema.org/draft/2020-12/schema","format":%q}`, format)).OK()
		m.validate(format, `"`+good+`"`).Has("valid", true)
		m.validate(format, `"no good"`).Has("valid", false)
	}
}

func TestMailTemplateVersionsNeverChange(t *testing.T) {
	m := restMailroom(t)
	remote := m.alice.At(m.peer().Endpoint).REST()
	memo := mailArgs{"name": "memo"}
	const first = `{"type":"string","examples":["\u0000"]}`
	m.publish("memo", first).OK().Has("template.version", 1).Has("template.example", "\x00")
	remote.Call("get_template", memo).OK().Has("template.version", 1)
	m.publish(" Memo ", `{"type":"integer"}`).OK().Has("template.version", 2)
	webtest.Eventually(t, "the peer has the new version", func() bool { return remote.Call("get_template", memo).Int("template.version") == 2 })

	m.sender.Call("get_template", mailWith(memo, mailArgs{"version": 1})).OK().Has("template.schema", json.RawMessage(first))
	m.sender.Call("send", mailToBob(mailArgs{"template": "memo"})).Refused(queue.PayloadInvalid)
	m.takes(m.collector, nil, m.send(mailArgs{"template": "memo", "template_version": 1}))[0].Has("template_version", 1)
	for _, name := range []string{"memo", "task"} {
		m.sender.Call("send", mailToBob(mailArgs{"template": name, "template_version": 3})).Refused(queue.TemplateNotFound)
	}

	var racing sync.WaitGroup
	for range 6 {
		racing.Go(func() { m.publish("memo", `{}`) })
	}
	racing.Wait()
	m.sender.Call("get_template", memo).OK().Has("template.version", 8)
}

func TestMailSchemaNeverReadsAFileOrTheNetwork(t *testing.T) {
	m := restMailroom(t)
	var connections atomic.Int64
	host := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		connections.Add(1)
		_, _ = w.Write([]byte(`{}`))
	}))
	defer host.Close()
	file := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(file, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, target := range []string{host.URL + "/schema.json", "file://" + filepath.ToSlash(file)} {
		for _, schema := range []string{`{"$ref":%q}`, `{"$dynamicRef":%q}`, `{"$schema":%q}`, `{"items":{"$ref":%q}}`} {
			m.publish("memo", fmt.Sprintf(schema, target)).Refused(core.MalformedRequest).Has("error.details.field", "schema")
		}
	}
	m.publish("memo", fmt.Sprintf(`{"$ref":%q}`, file)).Refused(core.MalformedRequest)
	m.publish("memo", fmt.Sprintf(`{"$id":%q,"$ref":"schema.json"}`, host.URL+"/base")).Refused(core.MalformedRequest)
	if n := connections.Load(); n != 0 {
		t.Errorf("%d requests were made", n)
	}

	m.publish("meta", `{"$ref":"https://json-schema.org/draft/2020-12/schema"}`).OK()
	m.validate("meta", `{"type":"string"}`).Has("valid", true)
	m.validate("meta", `{"type":7}`).Has("valid", false)
	m.publish("tree", `{"$ref":"#/$defs/t","$defs":{"t":{"type":"array","items":{"$ref":"#/$defs/t"}}}}`).OK()
	m.validate("tree", `[[],[[1]]]`).Has("errors.0.path", "/1/0/0")
}

func TestMailBadSchemasAreRefused(t *testing.T) {
	m := restMailroom(t)
	for _, schema := range []string{`7`, `{"type":"text"}`, `{"pattern":"("}`, `{"$ref":"#/nowhere"}`, `{"minimum":1e999999999}`} {
		m.publish("memo", schema).Refused(core.MalformedRequest).Has("error.details.field", "schema")
	}
	m.publish("..", `{}`).Refused(core.MalformedRequest).Has("error.details.field", "name")
	m.admin.Call("publish_template", mailArgs{"name": "memo", "schema": mailArgs{"type": "string"}, "example": 1}).
		Refused(core.MalformedRequest).Has("error.details.field", "example")
	m.sender.Call("validate", mailArgs{"template": "memo", "payload": 1}).Refused(queue.TemplateNotFound)
}

func TestMailCheckOfABranchingSchemaIsBounded(t *testing.T) {
	m := restMailroom(t)
	nested := func(depth int) string { return strings.Repeat(`{"k":`, depth) + `{}` + strings.Repeat(`}`, depth) }
	const branch = `{"properties":{"k":{"$ref":"#/$defs/t"}}}`
	const defs = `"$defs":{"t":{"allOf":[` + branch + `,` + branch + `]}}`
	m.publish("tree", `{"$ref":"#/$defs/t",`+defs+`}`).OK()
	m.publish("not-tree", `{"not":{"$ref":"#/$defs/t"},`+defs+`}`).OK()
	for _, name := range []string{"tree", "not-tree"} {
		if problem := m.validate(name, nested(50)).Has("valid", false).String("errors.0.message"); !strings.Contains(problem, "too costly") {
			t.Errorf("%s: %s", name, problem)
		}
		m.validate(name, nested(8)).Has("valid", name == "tree")
	}

	m.publish("list", `{"items":{"anyOf":[{"type":"string"},{"minimum":0}]}}`).OK()
	m.validate("list", `[`+strings.Repeat(`1,`, 100_000)+`1]`).Has("valid", true)
}
