// Package mcp offers the catalogue's operations as Model Context Protocol
// tools, and the templates and a usage guide as resources. [NewServer] knows no
// transport; [NewHandler] serves it over HTTP.
package mcp
