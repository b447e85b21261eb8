// Package signin holds the views for signing in, step-up and a person's own security.
package signin
