package receiver

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"edgelog/internal/text/clip"
	"edgelog/internal/text/output"
)

const (
	// idleTime ends a connection before a mobile network's NAT forgets it.
	idleTime = 200 * time.Second
	// maxReplyBytes holds Alertmanager's status, which is the longest reply that is read.
	maxReplyBytes  = 64 << 10
	maxReasonBytes = 300
	// maxRetryAfter keeps one wrong header from stopping a sender for days.
	maxRetryAfter = 15 * time.Minute
)

// An endpoint is an HTTP URL.
type endpoint struct {
	*link
	compression string // of the bodies; none if empty
	// refusesPages takes a web page for the answer of a proxy or a captive portal, even with 200.
	refusesPages bool

	transport *http.Transport
}

type request struct {
	method, url string // POST and the destination's, if empty
	contentType string
	header      http.Header
	body        []byte
}

type reply struct {
	header http.Header
	body   []byte
}

// send makes one request. It follows no redirect, which would turn a POST into a GET that seems to succeed.
// The reply is also set with an error, if there was one.
func (e *endpoint) send(ctx context.Context, r request) (reply, error) {
	configured, secret, err := e.to.Header()
	if err != nil {
		return reply{}, err
	}
	if err := e.connect(); err != nil {
		return reply{}, err
	}
	header := http.Header{"User-Agent": {"edgelog"}}
	maps.Copy(header, r.header)
	maps.Copy(header, configured)
	if r.contentType != "" {
		header.Set("Content-Type", r.contentType)
	}
	if e.compression != "" && e.compression != "none" {
		header.Set("Content-Encoding", e.compression)
		r.body = compress(e.compression, r.body)
	}
	ctx, cancel, err := e.begin(ctx, len(r.body))
	if err != nil {
		return reply{}, err
	}
	defer cancel()

	if r.method == "" {
		r.method = http.MethodPost
	}
	if r.url == "" {
		r.url = e.to.URL.Reveal().String()
	}
	outgoing, err := http.NewRequestWithContext(ctx, r.method, r.url, bytes.NewReader(r.body))
	if err != nil {
		return reply{}, plain(ctx, err)
	}
	outgoing.Header = header
	response, err := e.transport.RoundTrip(outgoing)
	if err != nil {
		return reply{}, plain(ctx, err)
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes)) // the status is the answer, even if the rest is cut off
	return reply{response.Header, body}, e.judge(response, body, secret)
}

func (e *endpoint) connect() error {
	if e.transport != nil {
		return nil
	}
	settings, err := e.tlsSettings()
	if err != nil {
		return err
	}
	e.transport = &http.Transport{
		Proxy: http.ProxyFromEnvironment,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dial(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return e.budget.Count(conn), nil
		},
		TLSClientConfig:        settings,
		TLSHandshakeTimeout:    patience,
		ForceAttemptHTTP2:      true, // it sends each header only once
		IdleConnTimeout:        idleTime,
		DisableCompression:     true,
		MaxResponseHeaderBytes: maxReplyBytes,
	}
	return nil
}

func (e *endpoint) Disconnect() {
	if e.transport != nil {
		e.transport.CloseIdleConnections()
	}
	e.transport = nil
	e.link.Disconnect()
}

// judge tells a fault of what was sent from one of the receiver or the settings. Only the first is a Refusal:
// a wrong token or path can be put right, and then nothing has been lost.
func (e *endpoint) judge(response *http.Response, body []byte, secret string) error {
	code, isPage := response.StatusCode, strings.HasPrefix(http.DetectContentType(body), "text/html")
	if code/100 == 2 && isPage && e.refusesPages {
		return errors.New("it answers with a web page, as a proxy or a login portal would")
	} else if code/100 == 2 {
		return nil
	}
	reason := strings.TrimSpace(fmt.Sprintf("it answers %d %s", code, http.StatusText(code)))
	if text := e.quote(body, secret); text != "" && !isPage {
		reason += ": " + text
	}
	switch {
	case code == http.StatusBadRequest && e.to.URL.Reveal().Scheme == "http" && bytes.Contains(body, []byte("HTTPS")):
		return errors.New("it speaks TLS: start the url with https://")
	case code == http.StatusBadRequest, code == http.StatusUnprocessableEntity, code == http.StatusRequestEntityTooLarge:
		return &Refusal{Reason: reason, IsTooLarge: code == http.StatusRequestEntityTooLarge}
	case code/100 == 3:
		return fmt.Errorf("it answers %d, a redirect: give the url that it points to", code)
	}
	if seconds, err := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 31); err == nil {
		return &Busy{reason, min(time.Duration(seconds)*time.Second, maxRetryAfter)}
	}
	return errors.New(reason)
}

// minSecretBytes spares the ordinary words of a path, such as "push", which a message may well have.
const minSecretBytes = 6

// quote makes a receiver's words fit for status. Servers often repeat the request in an error.
func (e *endpoint) quote(words []byte, secret string) string {
	u, text := e.to.URL.Reveal(), string(words)
	header, _, _ := e.to.Header()
	secrets := []string{header.Get("Authorization"), secret}
	for _, part := range strings.FieldsFunc(u.RequestURI()+"/"+u.Path, func(r rune) bool { return strings.ContainsRune("/?&=", r) }) {
		if len(part) >= minSecretBytes {
			secrets = append(secrets, part)
		}
	}
	if len(u.Path) > 1 {
		secrets = append([]string{u.Path}, secrets...)
	}
	for _, each := range secrets {
		if each != "" {
			text = strings.ReplaceAll(text, each, "…")
		}
	}
	return oneLine(text)
}

func oneLine(text string) string {
	return output.Escape(clip.Text(strings.Join(strings.Fields(text), " "), maxReasonBytes))
}
