// Package policies draws the policies, and the operator's advisories.
package policies
