// Package rest serves the catalogue's operations as JSON over HTTP, and
// describes them in an OpenAPI document.
package rest
