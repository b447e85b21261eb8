// Package consent holds the screen on which a person approves an OAuth client, and the pages around it.
package consent
