package ui

import (
	"bytes"
	"context"
	"io"
	"regexp"
	"slices"

	"github.com/a-h/templ"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// With no parser for it, HTML is shown as the text that it is, and not dropped.
var markdown = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
		parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	)),
	goldmark.WithExtensions(
		// The default alignment is an inline style, which the pages' policy forbids.
		extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
		extension.Strikethrough,
		extension.Linkify,
	),
)

func without[P comparable](parsers []util.PrioritizedValue, unwanted P) []util.PrioritizedValue {
	return slices.DeleteFunc(parsers, func(p util.PrioritizedValue) bool { return p.Value == unwanted })
}

// Markdown shows text that an agent or a person wrote. It goes under an h2, as in
// a Panel. Text that would be costly to lay out is shown as it was written.
func Markdown(written string) templ.Component {
	return templ.ComponentFunc(func(_ context.Context, w io.Writer) error {
		html := bytes.NewBufferString(`<div class="markdown">`)
		source := []byte(written)
		if document := parseMarkdown(source); document == nil {
			html.WriteString("<pre>" + templ.EscapeString(written) + "</pre>")
		} else if err := markdown.Renderer().Render(html, source, document); err != nil {
			return err
		}
		html.WriteString("</div>")
		_, err := html.WriteTo(w)
		return err
	})
}

var safeLink = regexp.MustCompile(`^(?i:https?://)`)

// parseMarkdown returns a tree that is safe to render, or nil.
func parseMarkdown(source []byte) ast.Node {
	if tooIntricate(source) {
		return nil
	}
	document := markdown.Parser().Parse(text.NewReader(source))
	var nodes []ast.Node
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // It fails only if this does.
		if entering {
			nodes = append(nodes, node)
		}
		return ast.WalkContinue, nil
	})

	// One long reference, used many times, would multiply the page's size.
	linkBytes := 4*len(source) + 16<<10
	var open []int
	for _, node := range nodes {
		switch node := node.(type) {
		case *ast.Heading:
			open = append(slices.DeleteFunc(open, func(level int) bool { return level >= node.Level }), node.Level)
			node.Level = min(2+len(open), 6)
		case *ast.Link:
			linkBytes -= len(node.Destination)
			relink(node, node.Destination)
		case *ast.Image:
			linkBytes -= 2 * len(node.Destination)
			relink(node, node.Destination)
		case *ast.AutoLink:
			node.AppendChild(node, literal(node.Label(source)))
			relink(node, node.URL(source))
		}
	}
	if linkBytes < 0 {
		return nil
	}
	return document
}

// relink replaces a link or an image with a plain link, or with its words alone
// if it leads anywhere but to the web.
func relink(node ast.Node, destination []byte) {
	if !node.HasChildren() {
		node.AppendChild(node, literal(destination))
	}
	parent := node.Parent()
	if safeLink.Match(destination) {
		link := ast.NewLink()
		link.Destination = destination
		link.SetAttributeString("rel", "nofollow noreferrer")
		for node.HasChildren() {
			link.AppendChild(link, node.FirstChild())
		}
		node.AppendChild(node, link)
	}
	for node.HasChildren() {
		parent.InsertBefore(parent, node, node.FirstChild())
	}
	parent.RemoveChild(parent, node)
}

func literal(value []byte) ast.Node {
	node := ast.NewString(value)
	node.SetRaw(true) // Escaped, but not searched for entities.
	return node
}
