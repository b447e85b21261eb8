// Package client calls a PostMQ server over HTTP, for the client commands. It
// finds the credential, keeps the tokens of a login fresh, and repeats a request
// only when that is safe.
//
//	sent, err := client.Call(ctx, c, new(queue.Queue).Send(), queue.SendInput{To: "bob", Payload: payload})
package client
