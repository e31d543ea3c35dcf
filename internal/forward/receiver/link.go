package receiver

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"syscall"
	"time"

	"edgelog/internal/config"
	"edgelog/internal/uplink"
)

const (
	// patience bounds an attempt, on top of the time that its bytes take at slowestRate.
	patience    = 30 * time.Second
	slowestRate = 1000 // bytes a second, as on a poor 2G link

	// An attempt must leave room in the daily limit for a connection, the headers and the reply, and for TLS's certificates.
	exchangeBytes, handshakeBytes = 1600, 9000
)

var errSilent = errors.New("it does not answer")

// A link makes the connections to one destination, and charges them to a budget.
type link struct {
	to         config.Destination
	budget     *uplink.Budget
	dailyLimit int64

	tls *tls.Config // once it has been read
}

// begin returns the context of an attempt to send so many bytes, if the daily limit has room for them.
func (l *link) begin(ctx context.Context, bytes int) (context.Context, context.CancelFunc, error) {
	need := uplink.OnWire(bytes) + exchangeBytes
	if l.to.URL.IsTLS() {
		need += handshakeBytes + int64(bytes/40) // TLS frames the bytes, and each frame may end in a short packet
	}
	if l.dailyLimit > 0 && need > l.dailyLimit {
		return nil, nil, &Refusal{Reason: "it is larger than the whole daily limit"}
	} else if !l.budget.Allows(need) {
		return nil, nil, ErrDailyLimit
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience+time.Duration(bytes/slowestRate)*time.Second, errSilent)
	return ctx, cancel, nil
}

// dial turns TCP's keep-alive off, since its probes cost a metered link half a megabyte a day.
func dial(ctx context.Context, network, address string) (net.Conn, error) {
	return (&net.Dialer{Timeout: patience, KeepAlive: -1}).DialContext(ctx, network, address)
}

// tlsSettings let a connection resume an earlier one's session, which saves sending the certificates again.
func (l *link) tlsSettings() (*tls.Config, error) {
	if l.tls != nil || !l.to.URL.IsTLS() {
		return l.tls, nil
	}
	settings, err := l.to.ForClient()
	if err != nil {
		return nil, err
	}
	settings.ClientSessionCache = tls.NewLRUClientSessionCache(2)
	l.tls = settings
	return settings, nil
}

func (l *link) Disconnect() { l.tls = nil }

// plain leaves out the URL, which may be a secret, and the port numbers, which would make each failure look new.
func plain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	} else if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	for _, closed := range []error{io.EOF, io.ErrUnexpectedEOF, syscall.ECONNRESET, syscall.EPIPE, syscall.ENOTCONN, net.ErrClosed} {
		if errors.Is(err, closed) {
			return errHungUp
		}
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("cannot look up %s", lookup.Name)
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%w: check ca_file, and the gateway's clock", untrusted.Err)
	}
	if call, ok := errors.AsType[*os.SyscallError](err); ok {
		return call.Err
	}
	if operation, ok := errors.AsType[*net.OpError](err); ok {
		return operation.Err
	}
	return err
}

var errHungUp = errors.New("it closed the connection")
