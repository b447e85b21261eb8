// Package views holds the dashboard's pages, as templ components: one package
// for each area, over the shared components of views/ui.
//
// A view is given all that it shows and calls no operation. Whatever an agent or
// a person wrote reaches the page only through templ's escaping.
package views

//go:generate go tool templ generate -log-level warn -include-version=false
