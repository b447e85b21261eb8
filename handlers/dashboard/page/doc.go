// Package page is what every area of the dashboard is built on: routing,
// recognising the person, reading forms, rendering, and turning refusals into
// pages. It decides nothing about who may do what: the operations do.
package page
