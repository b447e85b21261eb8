package mcp

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"postmq/core"
	"postmq/core/queue"
)

const (
	guideURI     = "postmq://guide"
	templatesURI = "postmq://templates/"
	templateType = "application/json"
)

//go:embed guide.md
var guide string

// templates offers list_templates and get_template as resources.
type templates struct {
	*tools
	list, get core.Operation
}

func (t *tools) addResources(server *sdk.Server, operations []core.Operation) error {
	r := templates{tools: t}
	for name, op := range map[string]*core.Operation{"list_templates": &r.list, "get_template": &r.get} {
		i := slices.IndexFunc(operations, func(op core.Operation) bool { return op.Describe().Name == name })
		if i < 0 {
			return fmt.Errorf("the resources need the operation %s", name)
		}
		*op = operations[i]
	}
	server.AddResource(&sdk.Resource{
		URI: guideURI, Name: "guide", Title: "Using PostMQ", MIMEType: "text/markdown",
		Description: "How to send and receive messages, and claim shared things.",
	}, func(context.Context, *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		return contents(guide), nil
	})
	server.AddResourceTemplate(&sdk.ResourceTemplate{
		URITemplate: templatesURI + "{name}", Name: "template", Title: "Message template", MIMEType: templateType,
		Description: "The latest version of a template: its JSON Schema and an example.",
	}, r.read)
	server.AddReceivingMiddleware(r.listing, notFoundByRevision)
	return nil
}

func contents(text string) *sdk.ReadResourceResult {
	return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{Text: text}}}
}

// invokeFree runs an operation at no charge, since only tool calls are metered.
func invokeFree(ctx context.Context, call *core.Call, op core.Operation, param core.Param) (core.Result, *core.Error) {
	return op.Invoke(ctx, call.Unmetered(), func() (core.Input, error) { return core.Input{Params: []core.Param{param}}, nil })
}

func (r templates) read(ctx context.Context, req *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
	call, err := r.caller(ctx)
	if err != nil {
		return nil, r.protocolError(ctx, err)
	}
	result, refusal := invokeFree(ctx, call, r.get, core.Param{Name: "name", Value: strings.TrimPrefix(req.Params.URI, templatesURI)})
	if refusal != nil {
		if refusal.Code == queue.TemplateNotFound || refusal.Code == core.MalformedRequest {
			return nil, sdk.ResourceNotFoundError(req.Params.URI)
		}
		return nil, r.protocolError(ctx, refusal)
	}
	body, err := core.Marshal(result.(queue.TemplateResult).Template)
	if err != nil {
		return nil, r.protocolError(ctx, err)
	}
	return contents(string(body)), nil
}

// listing adds a page of the caller's templates to the fixed resources, which
// are all that the SDK can list.
func (r templates) listing(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		asked, ok := req.(*sdk.ListResourcesRequest)
		if !ok {
			return next(ctx, method, req)
		}
		var cursor string
		if asked.Params != nil {
			cursor, asked.Params.Cursor = asked.Params.Cursor, ""
		}
		result, err := next(ctx, method, req)
		if err != nil {
			return nil, err
		}
		list := result.(*sdk.ListResourcesResult)
		if cursor != "" {
			list.Resources = list.Resources[:0]
		}
		if err := r.appendPage(ctx, list, cursor); err != nil {
			return nil, r.protocolError(ctx, err)
		}
		return list, nil
	}
}

func (r templates) appendPage(ctx context.Context, list *sdk.ListResourcesResult, cursor string) error {
	call, err := r.caller(ctx)
	if err != nil || !r.list.Describe().Access.Admits(call.Principal) {
		return err
	}
	result, refusal := invokeFree(ctx, call, r.list, core.Param{Name: "cursor", Value: cursor})
	if refusal != nil {
		return refusal
	}
	page := result.(queue.TemplateList)
	for _, template := range page.Templates {
		list.Resources = append(list.Resources, &sdk.Resource{
			URI: templatesURI + template.Name, Name: template.Name, Description: template.Description, MIMEType: templateType,
		})
	}
	list.NextCursor = string(page.NextCursor)
	return nil
}

// Revisions before this one have a code of their own for a missing resource. The SDK sends the newer code to all.
const (
	notFoundIsInvalidParams = "2026-07-28"
	codeResourceNotFound    = -32002
)

func notFoundByRevision(next sdk.MethodHandler) sdk.MethodHandler {
	notFound := sdk.ResourceNotFoundError("").Error()
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		result, err := next(ctx, method, req)
		if read, ok := req.(*sdk.ReadResourceRequest); ok && read.ProtocolVersion() < notFoundIsInvalidParams {
			if failure, ok := errors.AsType[*jsonrpc.Error](err); ok && failure.Message == notFound {
				failure.Code = codeResourceNotFound
			}
		}
		return result, err
	}
}
