// Package wire holds what every way in over HTTP does alike: reading the
// bearer and the body, and writing JSON and refusals.
package wire
