package cold

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"
)

// timeouts bound silence, not duration, so a slow link finishes and a dead one is found out.
type timeouts struct {
	answer  time.Duration // of the whole server, until a reply starts; a query is waiting
	stall   time.Duration // of one request
	patient time.Duration // in place of both for uploads, whose bytes queue unseen in the kernel, and listings
}

var defaultTimeouts = timeouts{answer: 2 * time.Second, stall: 5 * time.Second, patient: 30 * time.Second}

// A disk may have to spin up first, and its syncs show no progress.
func (t timeouts) folderRead() time.Duration  { return 3 * t.stall }
func (t timeouts) folderWrite() time.Duration { return 4 * t.patient }

var errSilent = errors.New("it was silent")

type patientKey struct{}

// patiently marks the requests that no query is waiting for.
func patiently(ctx context.Context) context.Context {
	return context.WithValue(ctx, patientKey{}, true)
}

// A link carries the requests to one server and ends those that fall silent.
type link struct {
	transport *http.Transport
	timeouts  timeouts
	count     counter
	heard     pulse        // from any request: on a full link, one reply queues behind the others
	ahead     atomic.Int64 // how far the server's clock was, in its last reply
}

func newTransport() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         new(net.Dialer).DialContext,
		ForceAttemptHTTP2:   true,                    // which setting DialContext turns off
		TLSHandshakeTimeout: defaultTimeouts.patient, // a handshake outlives the request that began it
		MaxIdleConnsPerHost: maxDownloads,
		IdleConnTimeout:     30 * time.Second, // before a mobile network's NAT forgets the connection
		DisableCompression:  true,
	}
}

func (l *link) RoundTrip(request *http.Request) (*http.Response, error) {
	l.count(requestTraffic(request))
	ctx, cancel := context.WithCancelCause(request.Context())
	w := &watch{link: l, ctx: ctx, cancel: cancel, patient: ctx.Value(patientKey{}) != nil}
	w.moved.beat()
	go w.run()

	request = request.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		DNSDone:          func(httptrace.DNSDoneInfo) { w.moved.beat() },
		ConnectDone:      func(string, string, error) { w.moved.beat() },
		TLSHandshakeDone: func(tls.ConnectionState, error) { w.moved.beat() },
	}))
	if request.Body != nil {
		request.Body = watchedBody{request.Body, w.progress}
	}
	reply, err := l.transport.RoundTrip(request)
	if err != nil {
		cancel(err)
		return nil, context.Cause(ctx)
	}
	w.progress()
	w.answered.Store(true)
	reply.Body = replyBody{watchedBody{reply.Body, w.progress}, w}
	if date, err := http.ParseTime(reply.Header.Get("Date")); err == nil {
		l.ahead.Store(int64(time.Until(date)))
	}
	return reply, nil
}

// A watch follows one request.
type watch struct {
	link     *link
	ctx      context.Context
	cancel   context.CancelCauseFunc
	patient  bool
	answered atomic.Bool
	moved    pulse
}

func (w *watch) progress() {
	w.moved.beat()
	w.link.heard.beat()
}

func (w *watch) run() {
	for left := w.timeLeft(); left > 0; left = w.timeLeft() {
		select {
		case <-w.ctx.Done():
			return
		case <-time.After(left):
		}
	}
	w.cancel(fmt.Errorf("%w for %v", errSilent, w.moved.age().Round(100*time.Millisecond)))
	w.link.transport.CloseIdleConnections() // they are probably as dead
}

func (w *watch) timeLeft() time.Duration {
	limit, silence := w.link.timeouts, w.moved.age()
	switch {
	case w.patient:
		return limit.patient - silence
	case w.answered.Load():
		return limit.stall - silence
	}
	return min(limit.stall-silence, limit.answer-min(silence, w.link.heard.age()))
}

type watchedBody struct {
	io.ReadCloser
	progress func()
}

func (b watchedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if n > 0 {
		b.progress()
	}
	return n, err
}

// A replyBody ends its watch when it is closed.
type replyBody struct {
	watchedBody
	watch *watch
}

func (b replyBody) Close() error {
	defer b.watch.cancel(nil)
	return b.ReadCloser.Close()
}

// A pulse remembers when something last happened, on the monotonic clock.
type pulse struct{ last atomic.Pointer[time.Time] }

func (p *pulse) beat() { p.last.Store(new(time.Now())) }

func (p *pulse) age() time.Duration {
	if last := p.last.Load(); last != nil {
		return time.Since(*last)
	}
	return time.Since(time.Time{})
}
