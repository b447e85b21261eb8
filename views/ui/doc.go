// Package ui holds the components that the dashboard's pages are made of.
package ui
