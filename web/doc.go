// Package web is the HTTP server. It puts the ways in behind one origin, and
// gives every request its id, its client's address and the security headers.
package web
