// Package mcp offers the catalogue's operations as Model Context Protocol
// tools. [NewServer] knows no transport; [NewHandler] serves it over HTTP.
package mcp
