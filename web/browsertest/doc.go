// Package browsertest drives the dashboard in real Chromium. Its tests also run
// the official MCP clients and conformance suite. They carry the build tag
// "browser", because they need Chromium on PATH (or named in CHROMIUM), Node.js
// and this folder's npm packages:
//
//	npm --prefix web/browsertest ci
//	go test -tags browser ./web/browsertest
//
// With SCREENSHOTS set to a directory, Inspect also saves a picture of each page there.
package browsertest
