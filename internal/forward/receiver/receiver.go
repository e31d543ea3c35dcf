// Package receiver speaks to the systems that records and alerts are sent to, one a file. A receiver
// makes one attempt, and says how it went. What to try next is for package forward to decide.
package receiver

import (
	"context"
	"errors"
	"fmt"
	"time"

	"edgelog/internal/alert/event"
	"edgelog/internal/config"
	"edgelog/internal/uplink"
	"edgelog/store"
)

// A Receiver takes records or alerts. It is not safe for concurrent use.
type Receiver[T any] interface {
	// Send returns nil once the other side has them all. Any error but a Refusal is worth another attempt.
	// No error has a secret in it.
	Send(ctx context.Context, items []T) error
	// Disconnect closes its connections. The next Send reads the certificates again, and makes new ones.
	Disconnect()
}

// A Refusal says that sending the same again would be of no use.
type Refusal struct {
	Reason string
	// Rejected, if not 0, says that so many were refused, and that the others were taken.
	Rejected int
	// IsTooLarge says that the size was the cause.
	IsTooLarge bool
}

func (r *Refusal) Error() string { return r.Reason }

// A Busy receiver has said when to try again.
type Busy struct {
	Reason     string
	RetryAfter time.Duration
}

func (b *Busy) Error() string { return b.Reason }

// ErrDailyLimit says that nothing was sent, since it would not fit in what is left of today's bytes.
var ErrDailyLimit = errors.New("the daily limit is reached")

// ForRecords makes a forwarder's receiver from settings that have been loaded. It does not connect yet.
// Records must have the Form that FormFor gives.
func ForRecords(f config.Forwarder, gateway string, budget *uplink.Budget) Receiver[store.Record] {
	l := &link{to: f.Destination, budget: budget, dailyLimit: f.DailyLimit.Bytes}
	if f.Format == "syslog" {
		return &syslog{link: l, gateway: gateway}
	}
	to := &endpoint{link: l, compression: f.Compression, refusesPages: true}
	if to.compression == "" {
		to.compression = "gzip"
	}
	switch f.Format {
	case "loki":
		return newLoki(to, gateway, f.Labels)
	case "otlp":
		return &otlp{to, gateway}
	case "json":
		return &jsonLines{to, gateway}
	}
	panic(fmt.Sprintf("the settings let the format %q pass", f.Format))
}

// ForAlerts makes a notifier's receiver from settings that have been loaded. It does not connect yet.
func ForAlerts(n config.Notifier, name, gateway string, budget *uplink.Budget) Receiver[event.Event] {
	to := &endpoint{link: &link{to: n.Destination, budget: budget}}
	switch n.Format {
	case "alertmanager":
		return newAlertmanager(to)
	case "webhook":
		return oneByOne{to, func(ctx context.Context, e *event.Event) error { return postJSON(ctx, to, newWebhookBody(name, e)) }}
	case "slack":
		return oneByOne{to, func(ctx context.Context, e *event.Event) error { return postJSON(ctx, to, newSlackMessage(e)) }}
	case "ntfy":
		return oneByOne{to, func(ctx context.Context, e *event.Event) error { return sendToNtfy(ctx, to, e) }}
	case "mqtt":
		return oneByOne{to, func(ctx context.Context, e *event.Event) error { return publish(ctx, to.link, name, gateway, e) }}
	case "command":
		return oneByOne{to, func(ctx context.Context, e *event.Event) error { return runCommand(ctx, n.Command, name, e) }}
	}
	panic(fmt.Sprintf("the settings let the format %q pass", n.Format))
}

// oneByOne is a receiver that takes one alert at a time. Give it no more, since a failure does not say how far it came.
type oneByOne struct {
	*endpoint
	notify func(context.Context, *event.Event) error
}

func (o oneByOne) Send(ctx context.Context, events []event.Event) error {
	for i := range events {
		if err := o.notify(ctx, &events[i]); err != nil {
			return err
		}
	}
	return nil
}

// FormFor says which members of a record a format needs.
func FormFor(format string) store.Form {
	if format == "loki" {
		return store.MetaRaw
	}
	return store.Full
}
