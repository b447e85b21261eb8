// Package migrations holds the database schema as numbered, forward-only SQL
// files. Ids are ULIDs, stored in uuid columns for their 16-byte form.
package migrations

import "embed"

// FS holds the migration files at its root.
//
//go:embed *.sql
var FS embed.FS
