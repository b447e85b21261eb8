// Package mail holds the pages for messages and templates.
package mail
