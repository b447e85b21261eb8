// Postmq is the PostMQ server, the commands of whoever operates it, and its client.
//
//	postmq serve
//	postmq admin create-workspace --name Acme --owner-email you@example.com --password-stdin
//	postmq send --to bob --payload '"Hello"'
//
// Every setting is also POSTMQ_<FLAG> in the environment. It exits with 0 on
// success, 1 when the command fails, and 2 when the command line is wrong.
// Package cli has the client commands' further codes.
package main
