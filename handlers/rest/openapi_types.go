package rest

import "github.com/google/jsonschema-go/jsonschema"

// The parts of OpenAPI 3.1 that the document uses.
type (
	document struct {
		OpenAPI    string                          `json:"openapi"`
		Info       info                            `json:"info"`
		Servers    []server                        `json:"servers"`
		Paths      map[string]map[string]operation `json:"paths"`
		Components components                      `json:"components"`
	}
	info struct {
		Title       string `json:"title"`
		Version     string `json:"version"`
		Description string `json:"description"`
	}
	server struct {
		URL string `json:"url"`
	}
	components struct {
		Schemas         map[string]*jsonschema.Schema `json:"schemas"`
		Headers         map[string]header             `json:"headers"`
		SecuritySchemes map[string]securityScheme     `json:"securitySchemes"`
	}
	securityScheme struct {
		Type        string `json:"type"`
		Scheme      string `json:"scheme,omitzero"`
		In          string `json:"in,omitzero"`
		Name        string `json:"name,omitzero"`
		Description string `json:"description,omitzero"`
	}
	operation struct {
		OperationID string                `json:"operationId"`
		Summary     string                `json:"summary"`
		Description string                `json:"description"`
		Tags        []string              `json:"tags"`
		Security    []map[string][]string `json:"security"`
		Parameters  []parameter           `json:"parameters,omitzero"`
		RequestBody *requestBody          `json:"requestBody,omitzero"`
		Responses   map[int]response      `json:"responses"`
	}
	parameter struct {
		Name        string             `json:"name"`
		In          string             `json:"in"`
		Description string             `json:"description,omitzero"`
		Required    bool               `json:"required,omitzero"`
		Schema      *jsonschema.Schema `json:"schema"`
	}
	requestBody struct {
		Required bool    `json:"required"`
		Content  content `json:"content"`
	}
	response struct {
		Description string            `json:"description"`
		Headers     map[string]header `json:"headers"`
		Content     content           `json:"content"`
	}
	header struct {
		Ref         string             `json:"$ref,omitzero"`
		Description string             `json:"description,omitzero"`
		Schema      *jsonschema.Schema `json:"schema,omitzero"`
	}
	content map[string]media
	media   struct {
		Schema *jsonschema.Schema `json:"schema"`
	}
)
