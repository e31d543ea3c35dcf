// Package link keeps a gateway connected to its hub. The gateway decides what the hub may do, and how many bytes a day that may cost.
package link

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"reflect"
	"sync"
	"time"

	"edgelog/internal/api"
	"edgelog/internal/backoff"
	"edgelog/internal/config"
	"edgelog/internal/hub/tunnel"
)

const (
	// A tunnel that has lasted this long was no failure, so the pauses start afresh after it.
	steadyAfter = 5 * time.Second
	// A hub that has been out of reach for this long is a problem. One that refuses is at once.
	problemAfter = 15 * time.Minute
)

// Each try costs a TLS handshake of about 6 kB. A refusal needs a person, so it is tried again less often.
var (
	afterFailure = backoff.Policy{First: time.Second, EarlyMax: 30 * time.Second, Early: 10 * time.Minute, Max: 10 * time.Minute}
	afterRefusal = backoff.Policy{First: 5 * time.Second, Max: 30 * time.Minute}
)

// Options are what a Link needs of its gateway.
type Options struct {
	Data    string // the folder, whose lock the caller holds
	Version string
	// Handler answers the hub's requests, and finds the hub's rights with access.Of.
	Handler http.Handler
	Report  func() api.Report
	Log     *slog.Logger
	// Dial is TCP unless a test replaces it.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// A Link is safe for concurrent use, but calls of Apply and Close must not overlap.
type Link struct {
	Options
	process string
	meter   *meter
	stop    func() // ends the running connection or pause, and waits for that

	mutex       sync.Mutex
	settings    config.HubSettings
	isConnected bool
	since       time.Time
	failure     error
}

// New connects to nothing until Apply.
func New(options Options) *Link {
	if options.Dial == nil {
		options.Dial = (&net.Dialer{KeepAlive: -1}).DialContext // the tunnel has pings of its own, which cost far less
	}
	return &Link{Options: options, process: rand.Text(), meter: newMeter(options.Data, options.Log), stop: func() {}}
}

// Apply connects anew if the settings have changed, which also ends the requests that had the old rights.
// If there is no connection, it tries at once.
func (l *Link) Apply(settings config.HubSettings) {
	l.meter.setLimit(settings.DailyLimit)
	l.mutex.Lock()
	before, isConnected := l.settings, l.isConnected
	l.settings = settings
	l.mutex.Unlock()
	if before.DailyLimit = settings.DailyLimit; isConnected && reflect.DeepEqual(before, settings) {
		return
	}
	l.stop()
	l.setState(false, nil)
	if settings.URL == "" {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { l.run(ctx, settings) })
	l.stop = func() {
		cancel()
		running.Wait()
	}
}

// Close ends the tunnel and the hub's requests.
func (l *Link) Close() {
	l.stop()
	l.meter.save(0)
}

func (l *Link) run(ctx context.Context, settings config.HubSettings) {
	failures, refusals := backoff.New(afterFailure), backoff.New(afterRefusal)
	for pause := &failures; ctx.Err() == nil; pause.Wait(ctx) {
		socket, err := l.dial(ctx, settings)
		if pause = &failures; isRefusal(err) {
			pause = &refusals
		}
		if err == nil {
			began := time.Now()
			l.setState(true, nil)
			tunnel.Serve(ctx, socket, l.handler(settings))
			if err = errors.New("the connection ended"); time.Since(began) > steadyAfter {
				failures.Reset()
				refusals.Reset()
			}
		}
		if ctx.Err() == nil {
			l.setState(false, err)
		}
		l.meter.saveIfGrown()
	}
}

// setState logs only what is news, so a hub that is down for a week does not fill a log.
func (l *Link) setState(isConnected bool, failure error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	switch {
	case isConnected:
		l.Log.Info("connected to the hub", "url", l.settings.URL)
	case failure != nil && (l.failure == nil || isRefusal(failure) != isRefusal(l.failure)):
		l.Log.Warn("not connected to the hub; trying again", "url", l.settings.URL, "error", failure)
	}
	if isConnected != l.isConnected || l.since.IsZero() {
		l.since = time.Now()
	}
	l.isConnected, l.failure = isConnected, failure
}

// Status gives nil if no hub is set.
func (l *Link) Status() *api.HubStatus {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.settings.URL == "" {
		return nil
	}
	usage := l.meter.Usage()
	status := &api.HubStatus{URL: l.settings.URL, Connected: l.isConnected, Since: l.since.UTC().Truncate(time.Second), Rights: l.settings.Rights.String(),
		UsedToday: usage.Today, Used: usage.Total, DailyLimit: l.settings.DailyLimit}
	if l.failure != nil {
		status.Error = l.failure.Error()
	}
	return status
}

// Problems lists what needs somebody's attention.
func (l *Link) Problems() (problems []string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.failure != nil && (isRefusal(l.failure) || time.Since(l.since) > problemAfter) {
		problems = append(problems, fmt.Sprintf("not connected to the hub at %s: %v", l.settings.URL, l.failure))
	}
	if l.settings.URL != "" && !l.meter.Allows(0) {
		problems = append(problems, "the hub has used up its daily_limit, so it gets no records until tomorrow")
	}
	return problems
}
