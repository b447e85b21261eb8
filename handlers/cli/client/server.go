package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

const (
	// answerTimeout is well above the longest poll.
	answerTimeout = 90 * time.Second
	// MaxAnswerBytes is well above a hundred of the largest payloads.
	MaxAnswerBytes = 128 << 20
)

// Server is where a PostMQ server is.
type Server struct {
	url  string
	http *http.Client
}

// NewServer reads a server's URL. It refuses plain http to another machine unless allowHTTP is set.
func NewServer(address string, allowHTTP bool) (*Server, error) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		return nil, errors.New("the server's URL must look like https://postmq.example.com, with no user or query")
	}
	// One spelling for one server, because a login is kept under it.
	u.Host = strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
	ip, _ := netip.ParseAddr(u.Hostname()) // A name gives the zero address, which is not loopback.
	if u.Scheme == "http" && !allowHTTP && u.Hostname() != "localhost" && !ip.IsLoopback() {
		return nil, fmt.Errorf("plain http would show the credential to the network on the way to %s; use https, or accept that with --allow-http", u.Host)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.ResponseHeaderTimeout = answerTimeout
	transport.MaxIdleConnsPerHost = 16
	return &Server{strings.TrimRight(u.String(), "/"), &http.Client{
		Transport:     transport,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

func (s *Server) String() string { return s.url }

// Request is one HTTP request, less its credential.
type Request struct {
	// Path may end with a query.
	Method, Path string
	Header       http.Header
	Body         []byte
	// Repeatable says that carrying it out twice does no harm.
	Repeatable bool
}

// send makes one attempt. Anything but a success is a *Refusal or an *Unreachable.
func (s *Server) send(ctx context.Context, r Request, bearer string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, s.url+r.Path, bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	// Otherwise net/http would repeat a request that has an idempotency key by rules of its own.
	request.GetBody = nil
	request.Header.Set("User-Agent", "postmq-cli")
	if r.Body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if bearer != "" {
		request.Header.Set("Authorization", "Bearer "+bearer)
	}
	maps.Copy(request.Header, r.Header)
	response, err := s.http.Do(request)
	if err != nil {
		return nil, s.unreachable(ctx, errors.Unwrap(err))
	}
	if response.StatusCode/100 == 2 {
		return response, nil
	}
	body, _ := s.Read(ctx, response) // The status says enough without it.
	return nil, newRefusal(response, body)
}

// Read reads a whole answer, and closes it.
func (s *Server) Read(ctx context.Context, response *http.Response) ([]byte, error) {
	defer response.Body.Close()
	defer time.AfterFunc(answerTimeout, func() { response.Body.Close() }).Stop()
	body, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, MaxAnswerBytes))
	if err != nil {
		return nil, s.unreachable(ctx, err)
	}
	return body, nil
}

func (s *Server) fetch(ctx context.Context, r Request, bearer string) ([]byte, error) {
	response, err := s.send(ctx, r, bearer) //nolint:bodyclose // Read closes it.
	if err != nil {
		return nil, err
	}
	return s.Read(ctx, response)
}

func (s *Server) unreachable(ctx context.Context, cause error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return &Unreachable{s.url, cause}
}
