// Package mail draws the pages for messages and templates.
package mail
