// Genref writes the API reference from the catalogue of operations, to the file
// that its one argument names. `go generate ./...` runs it.
package main

//go:generate go run . ../../docs/api.md
