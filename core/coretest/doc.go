// Package coretest gives tests real parts to run on: a PostgreSQL database for each test, a clock and fixtures.
//
// It needs no set-up and no TestMain. Each test binary starts one embedded server when a test first asks for a
// database. The server and its files are removed as the binary exits, even after a panic or a timeout.
package coretest
