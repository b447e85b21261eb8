// Package core is what every call to PostMQ passes through, whichever way it
// came in: who is calling ([Principal]), what they may do ([Access]), how fast
// (the limiter and throttles), and the one pipeline that applies all three to
// an operation ([Op]). It also owns what those rest on: workspaces, AI
// accounts, credentials, transactions, the audit trail and coded errors.
//
// It imports no feature and knows nothing of HTTP.
package core
