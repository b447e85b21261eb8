// Package team holds the pages for first run, members, their links and the workspace's settings.
package team
