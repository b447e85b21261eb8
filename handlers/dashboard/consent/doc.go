// Package consent holds the pages on which a person approves or denies an OAuth
// client, whether it sent their browser here or showed them a code.
package consent
