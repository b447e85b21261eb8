package cli

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"postmq/core"
	"postmq/core/queue"
	"postmq/handlers/cli/client"
)

var errNoMail = errors.New("no mail arrived in time")

// Wait is `postmq wait`.
type Wait struct {
	ServerFlags
	Timeout timeout `placeholder:"DURATION" help:"Give up after this long, such as 90s or 2h, with exit code 9. Default: never."`
	JSON    bool    `help:"Print the server's inbox event."`
}

// timeout is a duration, in which a bare number is seconds.
type timeout time.Duration

func (t *timeout) UnmarshalText(text []byte) error {
	typed := strings.ToLower(strings.TrimSpace(string(text)))
	if _, err := strconv.ParseFloat(typed, 64); err == nil {
		typed += "s"
	}
	d, err := time.ParseDuration(typed)
	if *t = timeout(d); err != nil || d <= 0 {
		return errors.New("must be a length of time above zero, such as 90s or 2h")
	}
	return nil
}

// Run is called by kong.
func (c *Wait) Run(ctx context.Context) error {
	remote, err := Remote{ServerFlags: c.ServerFlags}.Client()
	if err != nil {
		return err
	}
	request, err := client.NewRequest(core.Declare(new(queue.Queue).WakeStream()).Describe(), nil)
	if err != nil {
		return err
	}
	if c.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(c.Timeout))
		defer cancel()
	}

	var data core.JSON
	var inbox struct {
		Pending int `json:"pending"`
	}
	err = remote.Listen(ctx, request, func(event core.Event) bool {
		data = event.Data
		return event.Name != "inbox" || json.Unmarshal(data, &inbox) != nil || inbox.Pending == 0
	})
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return errNoMail
	case err != nil:
		return err
	case c.JSON:
		return printJSON(data)
	}
	// A hook may pass this line to a model, so it holds nothing that a sender wrote.
	_, err = fmt.Printf("Messages waiting: %d. Take them with get_pending.\n", inbox.Pending)
	return err
}
