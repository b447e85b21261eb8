// Package workspace holds how a workspace is governed: its projects and policies,
// the reading of its audit trail, its export and its deletion. It also holds what
// passes between the operator and everyone else: advisories and abuse notices.
package workspace
