// Package keeper runs a command so that neither it nor anything that it starts
// outlives a deadline, or the process that asked for it.
//
// On Unix the keeper is a second copy of this program, between the caller and
// the command, so that it can still act when the caller is killed or suspended.
// On Windows a job object does that part.
package keeper
