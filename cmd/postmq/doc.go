// Postmq is the PostMQ server, and the commands of whoever operates it.
//
//	postmq serve
//	postmq admin create-workspace --name Acme --owner-email you@example.com --password-stdin
//
// Every flag is also POSTMQ_<FLAG> in the environment. It exits with 0 on
// success, 1 when the command fails, and 2 when the command line is wrong.
package main
