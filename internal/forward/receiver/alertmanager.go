package receiver

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"time"

	"edgelog/internal/alert/event"
	"edgelog/internal/text/units"
)

const (
	// Lease is how long Alertmanager keeps an alert firing without hearing of it again. It is long so that
	// a lost uplink does not look like the end of the alert. Send those that still fire again well before that.
	Lease = 24 * time.Hour

	// lateAfter is the delay past which an alert counts as replayed, and not as live.
	lateAfter = 5 * time.Second
	// relearnAfter is how long what Alertmanager has said of itself is trusted.
	relearnAfter = time.Hour
	// minClockSkew passes over the second that a Date header is rounded to, and the time of its journey.
	minClockSkew = 3 * time.Second
	holdMargin   = 3 * time.Second
)

// alertmanagerWaits are the keys of its routes that delay a notification, with their defaults.
var alertmanagerWaits = map[string]time.Duration{"group_wait": 30 * time.Second, "group_interval": 5 * time.Minute}

// alertmanager posts alerts to Prometheus's Alertmanager, which tells people only of those that are firing when it
// next looks. So one that is over by the time it is sent, as after an outage, is held as firing until it has looked.
type alertmanager struct {
	*endpoint
	api string // the URL that "alerts" and "status" follow

	learnedAt time.Time
	hold      time.Duration // the longest that Alertmanager takes to look at a new alert
	skew      time.Duration // how far its clock is ahead

	heldUntil map[string]time.Time // by fingerprint, for alerts that were sent late
}

type postedAlert struct {
	Labels       map[string]string `json:"labels"`
	Annotations  map[string]string `json:"annotations"`
	StartsAt     time.Time         `json:"startsAt"`
	EndsAt       time.Time         `json:"endsAt"`
	GeneratorURL string            `json:"generatorURL,omitempty"`
}

// newAlertmanager takes the URL of the server, or that of its route for alerts.
func newAlertmanager(to *endpoint) *alertmanager {
	u := to.to.URL.Reveal()
	u.Path = strings.TrimSuffix(strings.TrimSuffix(u.Path, "/"), "/api/v2/alerts") + "/api/v2/"
	u.RawPath = ""
	return &alertmanager{endpoint: to, api: u.String(), heldUntil: map[string]time.Time{}}
}

func (a *alertmanager) route(name string) string {
	path, query, hasQuery := strings.Cut(a.api, "?")
	if hasQuery {
		return path + name + "?" + query
	}
	return path + name
}

func (a *alertmanager) Send(ctx context.Context, events []event.Event) error {
	// The second test is true after the gateway's clock has been set, which changes the skew.
	if age := time.Since(a.learnedAt); age > relearnAfter || (time.Since(a.learnedAt.Round(0))-age).Abs() > minClockSkew {
		if err := a.learn(ctx); err != nil {
			return err
		}
	}
	now := time.Now()
	maps.DeleteFunc(a.heldUntil, func(_ string, until time.Time) bool { return until.Before(now) })
	last := map[string]int{}
	for i, e := range events {
		last[e.Fingerprint] = i
	}
	var alerts []postedAlert
	for i := range events {
		e := &events[i]
		isLast := last[e.Fingerprint] == i
		if e.Status == event.Firing && (!isLast || now.Sub(e.Time).Abs() > lateAfter) {
			a.heldUntil[e.Fingerprint] = now.Add(a.hold)
		}
		if isLast {
			alerts = a.appendAlert(alerts, e, now)
		}
	}
	body, err := marshal(alerts)
	if err == nil {
		_, err = a.send(ctx, request{url: a.route("alerts"), contentType: "application/json", body: body})
	}
	return err
}

func (a *alertmanager) appendAlert(alerts []postedAlert, e *event.Event, now time.Time) []postedAlert {
	labels := map[string]string{}
	for name, value := range e.Labels() {
		labels[event.LabelName(name)] = value
	}
	// An end that is not past by Alertmanager's clock would lose against the lease.
	past := now.Add(-minClockSkew)
	startsAt := earlier(e.StartsAt, past)
	add := func(endsAt time.Time) {
		annotations := e.Annotations()
		if e.Status == event.Resolved {
			annotations["ended"] = e.EndsAt.UTC().Format(time.RFC3339)
		}
		alerts = append(alerts, postedAlert{labels, annotations, startsAt.Add(a.skew).UTC(), endsAt.Add(a.skew).UTC(), e.Link})
	}
	switch {
	case e.OneOff:
		add(now.Add(a.hold))
	case e.Status == event.Firing:
		add(now.Add(Lease))
	default:
		add(later(earlier(e.EndsAt, past), startsAt))
		// Alertmanager never shortens a lease, so a held alert is resolved first and then fired for what is left.
		// It then ends by itself, even if the uplink or the power fails meanwhile.
		if until, isHeld := a.heldUntil[e.Fingerprint]; isHeld {
			add(until)
		}
	}
	return alerts
}

// learn asks Alertmanager for its time and its waits. Any reply gives the time, and the default waits will do.
func (a *alertmanager) learn(ctx context.Context) error {
	answer, err := a.send(ctx, request{method: http.MethodGet, url: a.route("status")})
	if answer.header == nil {
		return err // it was not reached
	}
	a.learnedAt, a.skew = time.Now(), 0
	if date, err := http.ParseTime(answer.header.Get("Date")); err == nil && time.Until(date).Abs() >= minClockSkew {
		a.skew = time.Until(date)
	}
	var status struct {
		Config struct{ Original string }
	}
	_ = json.Unmarshal(answer.body, &status)
	a.hold = longestWait(status.Config.Original) + holdMargin
	return nil
}

var routeWait = regexp.MustCompile(`(?m)^([ -]+)(group_wait|group_interval): (\S+)$`)

// longestWait reads the settings as Alertmanager prints them. The top route's keys have an indent of two.
func longestWait(settings string) (total time.Duration) {
	for key, fallback := range alertmanagerWaits {
		var longest time.Duration
		for _, found := range routeWait.FindAllStringSubmatch(settings, -1) {
			if wait, err := units.ParseDuration(found[3]); err == nil && found[2] == key {
				longest = max(longest, wait)
				if found[1] == "  " {
					fallback = 0
				}
			}
		}
		total += max(longest, fallback)
	}
	return total
}

func earlier(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
