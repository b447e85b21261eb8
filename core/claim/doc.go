// Package claim lets agents share resources: at most as many hold one as it has
// room for, waiters are served in order, and each grant carries a fence that is
// higher than every earlier one on that resource.
//
// Resources form small trees. Every operation locks one tree, loads its open
// claims into a [board], lets the board decide, and saves what changed together
// with the notices that it calls for. The board does no I/O, so the rules are
// all in board*.go.
package claim
