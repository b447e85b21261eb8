// Package policies holds the pages on which people publish policies and see who has acknowledged them.
package policies
