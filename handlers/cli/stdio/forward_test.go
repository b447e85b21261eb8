package stdio

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"postmq/handlers/cli/client"
)

func TestCancellationAndTheEndOfInputHangUpOnALongPoll(t *testing.T) {
	t.Parallel()
	polling, left := make(chan struct{}), make(chan struct{})
	mock := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		polling <- struct{}{}
		<-r.Context().Done()
		left <- struct{}{}
	}))
	defer mock.Close()
	server, _ := client.NewServer(mock.URL, false)
	in, input := io.Pipe()
	var out strings.Builder
	ended := make(chan error)
	go func() {
		ended <- Forward(t.Context(), &client.Client{Server: server, Credential: client.Static("pmq_test")}, in, &out)
	}()

	const poll = `{"jsonrpc":"2.0","id":"a","method":"tools/call","params":{"name":"get_pending","arguments":{"wait":20}}}` + "\n"
	_, _ = io.WriteString(input, poll)
	<-polling
	_, _ = io.WriteString(input, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"a"}}`+"\n")
	<-left

	_, _ = io.WriteString(input, strings.Replace(poll, `"a"`, `"b"`, 1))
	<-polling
	input.Close()
	<-left
	if err := <-ended; err != nil || out.Len() > 0 {
		t.Errorf("ended with %v, having written %q", err, &out)
	}
}
