// Package stdio forwards MCP from standard input and output to a server's /mcp.
// Messages pass as bytes, so no payload is decoded on the way.
package stdio
