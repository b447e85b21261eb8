package mail_test

import "testing"

func TestPublishingAndTryingTemplates(t *testing.T) {
	o := open(t)
	key := keyOf(o.admin.Get("/templates/-/publish"))
	for range 2 {
		o.admin.Post("/templates", "name", " New ", "description", "The first", "schema", `{"type": "integer"}`, "example", "12345678901234567890", "idempotency_key", key).
			RedirectsTo("/templates/new?version=1").Follow().Shows("Published version 1 of new.", "12345678901234567890")
	}
	o.admin.Get("/templates/-/publish?name=new").Shows("The first", `"type": "integer"`)
	o.admin.Post("/templates", "name", "new", "schema", `{"type": "string"}`).RedirectsTo("/templates/new?version=2")
	o.audited("template.published", 2)

	o.admin.Get("/templates").Shows("/templates/new", "task_result", "Built in")
	o.admin.Get("/templates/new").Shows("Version 2, the latest", "Older version", "Publish version 3").Lacks("Newer version")
	o.admin.Get("/templates/new?version=1").Shows("Version 1 of 2", "The first", "Newer version").Lacks("Older version")
	o.admin.Get("/templates/new?version=3").HasStatus(404)

	o.admin.Post("/templates/new?version=1", "payload", "7").Shows("The payload matches.")
	o.admin.Post("/templates/new", "payload", "7").Shows("does not match", "want string").Lacks("The payload matches.")
	o.admin.Post("/templates/new", "payload", "{oops").HasStatus(400).Shows("{oops", "aria-invalid")
}

func TestARefusedTemplateIsKept(t *testing.T) {
	o := open(t)
	for _, c := range []struct{ name, schema, example, field string }{
		{"two words", "{}", "", "name"},
		{"task", "{}", "", "name"},
		{"fine", "{", "", "schema"},
		{"fine", `{"type": "nothing"}`, "", "schema"},
		{"fine", `{"type": "string"}`, "1", "example"},
	} {
		o.admin.Post("/templates", "name", c.name, "description", "Kept", "schema", c.schema, "example", c.example).
			Shows(`value="Kept"`, c.schema, `id="field-`+c.field+`-note" role="alert"`).Lacks("details.errors")
	}
	o.audited("template.published", 0)
}
