package link

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/coder/websocket"

	"edgelog/internal/api/client"
	"edgelog/internal/config"
	"edgelog/internal/hub/identity"
	"edgelog/internal/hub/tunnel"
	"edgelog/internal/roots"
	"edgelog/internal/text/clip"
)

// A refusal is a failure that needs a person, such as a revoked key or a wrong setting. Retries are slower after one.
type refusal struct{ error }

func isRefusal(err error) bool {
	_, is := errors.AsType[refusal](err)
	return is
}

// dial returns a WebSocket whose handshake is done.
func (l *Link) dial(ctx context.Context, settings config.HubSettings) (*websocket.Conn, error) {
	id, err := identity.Load(l.Data, settings.InviteFile)
	if err != nil {
		return nil, refusal{err}
	}
	transport, err := l.transport(settings)
	if err != nil {
		return nil, refusal{err}
	}
	defer transport.CloseIdleConnections()
	ctx, cancel := context.WithTimeout(ctx, 2*tunnel.HandshakeTimeout)
	defer cancel()
	// A redirect could lead to plain HTTP, and take the invitation there.
	web := &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	socket, response, err := websocket.Dial(ctx, settings.URL+tunnel.Path, &websocket.DialOptions{HTTPClient: web}) //nolint:bodyclose // Dial does
	if err != nil {
		return nil, explain(response, err)
	}
	if err := l.shakeHands(ctx, socket, id); err != nil {
		_ = socket.CloseNow()
		return nil, err
	}
	return socket, nil
}

func (l *Link) transport(settings config.HubSettings) (*http.Transport, error) {
	authorities, err := config.TLS{CAFile: settings.CAFile}.Authorities()
	if err != nil {
		return nil, err
	}
	address, _ := url.Parse(settings.URL) // the configuration has checked it
	if authorities == nil && address.Scheme == "https" {
		roots.Load()
	}
	return &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: client.Trusting(authorities, address.Hostname(), time.Now()),
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := l.Dial(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return l.meter.Count(conn), nil
		}}, nil
}

func explain(response *http.Response, err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	_, isUnverified := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case isUnverified: // no refusal, since a captive portal or a clock that is about to be set does this too
		return fmt.Errorf("%w; check the clock, and name the hub's CA with hub.ca_file", err)
	case response == nil:
		return err
	case response.StatusCode == http.StatusNotFound:
		return refusal{errors.New("there is no hub at that address: run 'edgelog hub' there")}
	}
	return fmt.Errorf("the reply was %d %s; a proxy before the hub must let WebSockets through", response.StatusCode, http.StatusText(response.StatusCode))
}

func (l *Link) shakeHands(ctx context.Context, socket *websocket.Conn, id *identity.Identity) error {
	challenge, err := tunnel.Receive[tunnel.Challenge](ctx, socket)
	if err != nil {
		return err
	}
	hello := tunnel.Hello{Release: tunnel.ThisRelease(l.Version), Gateway: id.Name, Invitation: id.Secret, Process: l.process}
	hello.Host, _ = os.Hostname() // it only helps a person to find a clone
	hello.Sign(id.Key(), challenge)
	if err := tunnel.Send(ctx, socket, hello); err != nil {
		return err
	}
	verdict, err := tunnel.Receive[tunnel.Verdict](ctx, socket)
	switch {
	case err != nil:
		return err
	case verdict.Refusal != "":
		return refusal{errors.New(clip.Text(verdict.Refusal, 500))}
	case verdict.Protocol < hello.Oldest || verdict.Protocol > hello.Newest:
		return refusal{fmt.Errorf("the hub chose protocol %d, which this release does not speak", verdict.Protocol)}
	}
	return nil
}
