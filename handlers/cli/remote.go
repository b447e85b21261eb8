package cli

import (
	"fmt"
	"os"
	"time"

	"postmq/handlers/cli/client"
)

// ServerFlags say where the server is.
type ServerFlags struct {
	APIURL    string `name:"api-url" group:"Connection" default:"http://127.0.0.1:8080" placeholder:"URL" help:"The server. Default: http://127.0.0.1:8080."`
	AllowHTTP bool   `name:"allow-http" group:"Connection" help:"Send the credential over plain http to another machine."`
}

// Server checks the flags.
func (f ServerFlags) Server() (*client.Server, error) {
	server, err := client.NewServer(f.APIURL, f.AllowHTTP)
	if err != nil {
		return nil, Usage{err}
	}
	return server, nil
}

// Remote is the flags of a command that calls the server. None takes the
// credential, because other users of a machine can read a command line.
type Remote struct {
	ServerFlags
	RetryFor time.Duration `group:"Connection" default:"30s" help:"How long to go on retrying a call that was told to wait. 0 never retries."`
}

// Client returns a client with the credential from the environment, a file or a login.
func (r Remote) Client() (*client.Client, error) {
	server, err := r.Server()
	if err != nil {
		return nil, err
	}
	credential, err := client.FindCredential(server)
	return &client.Client{Server: server, Credential: credential, RetryFor: r.RetryFor, OnRetry: noteRetry}, err
}

func noteRetry(cause error, pause time.Duration) {
	// A blip is not worth a line.
	if pause >= time.Second {
		fmt.Fprintf(os.Stderr, "postmq: waiting %s after: %s\n", pause.Round(100*time.Millisecond), Explain(cause))
	}
}
