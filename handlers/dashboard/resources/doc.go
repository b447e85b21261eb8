// Package resources holds the dashboard's pages for shared resources, their claims and their queues.
package resources
