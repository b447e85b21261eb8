// Package webtest is the harness of end-to-end tests. Every part is real: the
// database, the catalogue, the HTTP server and the official MCP client. Only
// the clock stands still until a test moves it.
//
//	server := webtest.Start(t, webtest.Options{})
//	workspace := server.Workspace()
//	alice, bob := workspace.Agent("alice"), workspace.Agent("bob")
//	alice.REST().Call("send", webtest.Args{"to": "bob", "payload": 1}).OK()
//	leased := bob.MCP().Call("get_pending", nil).OK().String("messages.0.lease_id")
//
// Its helpers fail the test that started the server, so each subtest starts its own.
package webtest
