// Package resources draws the pages of shared resources and their claims.
package resources
