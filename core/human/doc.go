// Package human is about people: who they are, their passwords, and the
// workspaces that they belong to.
package human
