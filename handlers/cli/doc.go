// Package cli holds the client commands: one for each operation that a
// credential can call over REST, and login, logout, wait and run. They reach a server
// through package client, and open no database.
package cli
