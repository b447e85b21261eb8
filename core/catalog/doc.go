// Package catalog is the one list of PostMQ's features and their operations.
// It opens the features and hands each what it needs of another. Every way in
// is a loop over [Catalog.Operations].
package catalog
