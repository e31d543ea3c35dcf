package forward

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"edgelog/internal/alert/event"
	"edgelog/internal/config"
	"edgelog/internal/forward/receiver"
	"edgelog/internal/text/typo"
	"edgelog/internal/uplink"
	"edgelog/store"
)

// maxAlertmanagerAlerts is how many go in one request. Every other notifier gets them one by one.
const maxAlertmanagerAlerts = 100

func (s *Set) planNotifier(name string, given config.Notifier, gateway string) plan {
	n, loadErr := given.Load()
	p := plan{kind: notifier, name: name, format: n.Format, to: describeNotifier(n), settings: []any{n, gateway},
		destination: hashDestination(given.Destination, given.Command...), maxRecords: 1}
	p.query = func() (store.Query, error) { return event.Query(), nil }
	p.wants = func(r *store.Record) bool {
		e, err := event.Decode(r)
		return err == nil && e.GoesTo(name)
	}
	if n.Format == "alertmanager" {
		p.maxRecords = maxAlertmanagerAlerts
	}
	p.open = func(budget *uplink.Budget) (receiver.Receiver[store.Record], error) {
		if loadErr != nil {
			return nil, loadErr
		}
		alerts := alertReceiver{receiver.ForAlerts(n, name, gateway, budget), s.db}
		if n.Format == "alertmanager" && s.options.Firing != nil {
			return leasingReceiver{alerts, name, s.options.Firing}, nil
		}
		return alerts, nil
	}
	return p
}

// describeNotifier leaves out a command's arguments, as it does a URL's path.
func describeNotifier(n config.Notifier) string {
	if len(n.Command) > 0 {
		return n.Command[0]
	}
	return n.URL.String()
}

// An alertReceiver takes the records of the stream _alerts, and sends the alerts that they are.
type alertReceiver struct {
	receiver.Receiver[event.Event]
	db *store.Store
}

func (a alertReceiver) Send(ctx context.Context, records []store.Record) error {
	events := make([]event.Event, len(records))
	for i := range records {
		events[i], _ = event.Decode(&records[i]) // the plan wants no others
	}
	return a.sendEvents(ctx, events)
}

func (a alertReceiver) sendEvents(ctx context.Context, events []event.Event) error {
	for i := range events {
		_ = events[i].Load(ctx, a.db) // an alert is worth sending without its records
	}
	return a.Receiver.Send(ctx, events)
}

// A leaser is a receiver, such as Alertmanager, at which a firing alert expires unless it is sent again from time to time.
type leaser interface {
	renewLeases(ctx context.Context) error
}

type leasingReceiver struct {
	alertReceiver
	name   string
	firing func(context.Context) []event.Event
}

func (l leasingReceiver) renewLeases(ctx context.Context) error {
	firing := slices.DeleteFunc(l.firing(ctx), func(e event.Event) bool { return e.OneOff || !e.GoesTo(l.name) })
	for some := range slices.Chunk(firing, maxAlertmanagerAlerts) {
		for i := range some {
			some[i].Time = time.Now() // or it would seem to be late
		}
		if err := l.sendEvents(ctx, some); err != nil && !isRefusal(err) { // the first sending counted any refusal
			return err
		}
	}
	return nil
}

// SendTrial sends a made-up alert to a notifier, once and ahead of any that wait, and says where it went.
// It fails with store.ErrInvalid if there is no such notifier.
func SendTrial(ctx context.Context, cfg *config.Config, name string) (to string, err error) {
	given, isKnown := cfg.Notifiers[name]
	if names := slices.Sorted(maps.Keys(cfg.Notifiers)); !isKnown && len(names) == 0 {
		return "", fmt.Errorf("%w: there are no notifiers: add a table such as [notify.ops] to the settings", store.ErrInvalid)
	} else if !isKnown {
		return "", fmt.Errorf("%w: the notifiers are %s, and none is named %q%s", store.ErrInvalid, strings.Join(names, ", "), name, typo.Suggest(name, names))
	}
	n, err := given.Load()
	if err != nil {
		return "", err
	}
	now := time.Now()
	trial := event.Event{Time: now, StartsAt: now, ID: rand.Text(), Status: event.Firing, OneOff: true, Rule: "test", Gateway: cfg.Gateway, Device: "test",
		Summary: "This is a test of the notifier " + name + ". Nothing is wrong."}
	trial.Fingerprint = event.Fingerprint(trial.Labels())
	r := receiver.ForAlerts(n, name, cfg.Gateway, uplink.NewBudget(0, uplink.Usage{}, time.Now))
	defer r.Disconnect()
	if err := r.Send(ctx, []event.Event{trial}); err != nil {
		return "", fmt.Errorf("notifier %s cannot send to %s: %w", name, describeNotifier(n), err)
	}
	return describeNotifier(n), nil
}
