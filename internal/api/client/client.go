// Package client calls the HTTP API, and resumes when a connection ends.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/roots"
)

// A Client talks to one server. It makes one call at a time.
type Client struct {
	// OnWait, if set, hears why a call is about to wait noticeably before it tries again.
	OnWait func(cause error)
	// OnNote, if set, hears each of the server's notes on the filters once.
	OnNote func(note string)
	// Params are added to every request.
	Params url.Values

	noted     []string
	base      string
	token     string
	transport *http.Transport
	expected  bool // a server is known to be there, so a lost connection is worth another try
}

// Local gives a client whose connections come from dial. An error from dial ends the call.
func Local(dial func(context.Context) (net.Conn, error)) *Client {
	return &Client{base: "http://localhost", expected: true, transport: &http.Transport{
		DisableCompression: true,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			conn, err := dial(ctx)
			if err != nil {
				return nil, dialError{err}
			}
			return conn, nil
		},
	}}
}

type dialError struct{ error }

// Remote gives a client of the gateway at address, which is a URL or HOST:PORT.
func Remote(address, token string) (*Client, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.RawQuery != "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("that is not a gateway's URL: write it like http://gateway:9480")
	}
	if password, ok := u.User.Password(); ok {
		token = password
	}
	u.User = nil
	return &Client{base: strings.TrimSuffix(u.String(), "/"), token: token, transport: &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
	}}, nil
}

// OnGateway has a client of a hub talk to one of its gateways.
func (c *Client) OnGateway(name string) { c.base += "/gateways/" + url.PathEscape(name) }

// Close ends the client's connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

// An Error is a server's refusal.
type Error struct {
	Status     int
	Message    string
	retryAfter string
}

func (e *Error) Error() string { return e.Message }

// Call asks a route under /api/v1 that is safe to repeat, and decodes its reply.
func (c *Client) Call(ctx context.Context, method, route string, params url.Values, reply any) error {
	return c.call(ctx, request{method: method, route: route, params: params}, reply)
}

// Post is Call with a body.
func (c *Client) Post(ctx context.Context, route string, params url.Values, body []byte, reply any) error {
	return c.call(ctx, request{method: http.MethodPost, route: route, params: params, body: body}, reply)
}

func (c *Client) call(ctx context.Context, r request, reply any) error {
	return c.retry(ctx, false, func() error { return c.exchange(ctx, r, reply) })
}

type request struct {
	method, route string
	params        url.Values
	header        http.Header
	body          []byte
}

func (c *Client) exchange(ctx context.Context, r request, reply any) error {
	response, err := c.send(ctx, r)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return brokenError{err}
	}
	if err := json.Unmarshal(body, reply); err != nil {
		return c.notEdgelog(response)
	}
	return nil
}

// send returns the reply if it is a success.
func (c *Client) send(ctx context.Context, r request) (*http.Response, error) {
	address := c.base + "/api/v1/" + r.route + "?" + r.params.Encode()
	if more := c.Params.Encode(); more != "" {
		address += "&" + more
	}
	request, err := http.NewRequestWithContext(ctx, r.method, address, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	request.GetBody = nil // the transport must not resend records unseen
	if r.header != nil {
		request.Header = r.header
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	if request.URL.Scheme == "https" && c.transport.TLSClientConfig == nil {
		roots.Load()
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return nil, c.classify(err)
	}
	c.expected = true
	for _, encoded := range response.Header.Values(api.NoteHeader) {
		if note, err := url.PathUnescape(encoded); err == nil && c.OnNote != nil && !slices.Contains(c.noted, note) {
			c.noted = append(c.noted, note)
			c.OnNote(note)
		}
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	defer func() { _ = response.Body.Close() }()
	var failure api.Failure
	if json.NewDecoder(io.LimitReader(response.Body, 1<<20)).Decode(&failure) != nil || failure.Error == "" {
		failure.Error = c.notEdgelog(response).Error()
	}
	return nil, &Error{response.StatusCode, failure.Error, response.Header.Get("Retry-After")}
}

// stream is send for a reply that is read as it comes, and must have a certain type.
func (c *Client) stream(ctx context.Context, r request, contentType string) (io.ReadCloser, error) {
	response, err := c.send(ctx, r)
	if err != nil {
		return nil, err
	}
	if response.Header.Get("Content-Type") != contentType {
		_ = response.Body.Close()
		return nil, c.notEdgelog(response)
	}
	return response.Body, nil
}

// classify says whether a failure to get any reply is worth another try. A folder's holder may
// vanish at any moment, but a gateway that has never answered is more likely a wrong address.
func (c *Client) classify(err error) error {
	if dial, ok := errors.AsType[dialError](err); ok {
		return dial.error
	}
	if !c.expected {
		return fmt.Errorf("cannot reach %s: %w\n%s", c.base, err, adviceFor(err))
	}
	return brokenError{err}
}

func (c *Client) notEdgelog(response *http.Response) error {
	return fmt.Errorf("%s answered %s, but not as edgelog does: check the address", c.base, response.Status)
}
