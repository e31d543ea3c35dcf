package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"edgelog/internal/alert"
	"edgelog/internal/alert/event"
	"edgelog/internal/query/filters"
	"edgelog/internal/text/units"
	"edgelog/store/record"
)

const (
	defaultAlerts = 100
	maxAlerts     = 1000
)

// Alerts asks for the alerts that fire, or for the history.
type Alerts struct {
	alert.Selection
	Records      bool
	Since, Until time.Time
	After        *record.Place
	Now          time.Time
}

// NewAlerts gives a request with the defaults.
func NewAlerts(now time.Time) *Alerts {
	return &Alerts{Selection: alert.Selection{Limit: defaultAlerts}, Now: now}
}

// AlertHistoryParams are those of /api/v1/alerts/history.
var AlertHistoryParams = Params[Alerts]{
	{Name: "timezone", Set: func(a *Alerts, v string) error {
		zone, err := units.LoadZone(v)
		if err == nil {
			a.Now = a.Now.In(zone)
		}
		return err
	}},
	{Name: "rule", Help: "only the alerts of this `RULE`; * is any text", Set: func(a *Alerts, v string) error { return setText(&a.Rule, v) }},
	{Name: "device", Help: "only the alerts of this `DEVICE`; * is any text", Set: func(a *Alerts, v string) error { return setText(&a.Device, v) }},
	{Name: "since", Help: "from this `TIME` on: a time, a date, or a span ago such as 90min or 7d",
		Set: func(a *Alerts, v string) (err error) { a.Since, err = filters.ParseTime(v, a.Now); return err }},
	{Name: "until", Help: "before this `TIME`", Set: func(a *Alerts, v string) (err error) { a.Until, err = filters.ParseTime(v, a.Now); return err }},
	{Name: "limit", Short: "n", Help: "list at most `N` (default 100)", Set: func(a *Alerts, v string) (err error) {
		if a.Limit, err = strconv.Atoi(v); err != nil || a.Limit < 1 || a.Limit > maxAlerts {
			return fmt.Errorf("%q is not a number from 1 to %d", v, maxAlerts)
		}
		return nil
	}},
	{Name: "records", Kind: Switch, Help: "add each alert's record, and those just before it", Set: func(a *Alerts, v string) error { return setSwitch(&a.Records, v) }},
	{Name: "cursor", Help: "go on after the page that ended with this `CURSOR`", Set: func(a *Alerts, v string) error {
		place, err := record.ParseCursor(v)
		a.After = &place
		return err
	}},
}

// AlertsParams are those of /api/v1/alerts.
var AlertsParams = AlertHistoryParams.Only("rule", "device", "limit", "records")

// An AlertList is the reply of /api/v1/alerts.
type AlertList struct {
	Alerts  []event.Event `json:"alerts"`
	Total   int           `json:"total"` // with those past the limit
	Mutes   []alert.Mute  `json:"mutes"`
	Serving bool          `json:"serving"`         // if not, the alerts are those that fired when the rules last ran
	IsFleet bool          `json:"fleet,omitempty"` // they are of several gateways
	Omissions
}

// An AlertHistory is the reply of /api/v1/alerts/history. Its events are newest first.
type AlertHistory struct {
	Alerts  []event.Event `json:"alerts"`
	Next    string        `json:"next,omitempty"` // the cursor of the next page
	IsFleet bool          `json:"fleet,omitempty"`
	Omissions
}

// An AlertRules is the reply of /api/v1/alerts/rules.
type AlertRules struct {
	Rules []alert.RuleStatus `json:"rules"`
}

// An AlertTest asks what a rule would have raised.
type AlertTest struct {
	Alerts
	Spec      *alert.Spec // nil for the configured rule that Rule names
	For       string      // in place of the rule's own
	ColdLimit int64
}

// NewAlertTest gives a request with the defaults.
func NewAlertTest(now time.Time) *AlertTest {
	t := &AlertTest{Alerts: *NewAlerts(now), ColdLimit: DefaultColdLimit}
	t.Since, t.Until = now.Add(-24*time.Hour), now
	return t
}

// ReadSpec reads a rule that is given as JSON, with the keys of its table in the configuration.
func (t *AlertTest) ReadSpec(from io.Reader) error {
	decoder := json.NewDecoder(from)
	decoder.DisallowUnknownFields()
	t.Spec = new(alert.Spec)
	if err := decoder.Decode(t.Spec); err != nil {
		return fmt.Errorf(`a rule is JSON such as {"when":"temp > -15","for":"10m"}: %w`, err)
	}
	return nil
}

// AlertTestParams are those of /api/v1/alerts/test.
var AlertTestParams = append(ForPart(AlertHistoryParams.Only("timezone", "since", "until", "limit", "records"), func(t *AlertTest) *Alerts { return &t.Alerts }),
	Params[AlertTest]{
		{Name: "rule", Set: func(t *AlertTest, v string) error { return setText(&t.Rule, v) }},
		{Name: "spec", Set: func(t *AlertTest, v string) error { return t.ReadSpec(strings.NewReader(v)) }},
		{Name: "for", Help: "try this `DURATION` in place of the rule's own for", Set: func(t *AlertTest, v string) error { return setText(&t.For, v) }},
		{Name: "cold_limit", Help: "download at most `SIZE` from the cold tier; 0 is no limit (default 256MiB)", Set: func(t *AlertTest, v string) error {
			var q Query
			err := q.setColdLimit(v)
			t.ColdLimit = q.ColdLimit
			return err
		}},
	}...)

// An AlertTestResult is the reply of /api/v1/alerts/test. Its events are oldest first.
type AlertTestResult struct {
	alert.TrialResult
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
	Omissions
}

// A Mute asks for alerts to be kept from the notifiers for a time. The reply is an alert.Mute.
type Mute struct {
	alert.Mute
	For *time.Duration
}

// MuteParams are those of /api/v1/alerts/mute.
var MuteParams = Params[Mute]{
	{Name: "rule", Set: func(m *Mute, v string) error { return setName(&m.Rule, v) }},
	{Name: "device", Help: "only the alerts of this `DEVICE`; * is any text", Set: func(m *Mute, v string) error { return setName(&m.Device, v) }},
	{Name: "for", Help: "for this `DURATION`, such as 2h or 7d (default 1h)", Set: func(m *Mute, v string) error { return setDuration(&m.For, v) }},
	{Name: "reason", Help: "a `TEXT` that tells others why", Set: func(m *Mute, v string) error { return setText(&m.Reason, v) }},
}

// UnmuteParams are those of /api/v1/alerts/unmute, whose reply is the alert.Mute that has ended.
var UnmuteParams = Params[alert.Mute]{{Name: "id", Set: func(m *alert.Mute, v string) error { return setText(&m.ID, v) }}}

// Retire asks for the alerts of some devices to end.
type Retire struct {
	Devices []string `json:"devices"`
	Retired int      `json:"retired"` // in the reply: how many devices the rules knew
}

// RetireParams are those of /api/v1/devices/retire.
var RetireParams = Params[Retire]{
	{Name: "device", Kind: Repeated, Set: func(r *Retire, v string) error {
		r.Devices = append(r.Devices, "")
		return setName(&r.Devices[len(r.Devices)-1], v)
	}},
}

// setName refuses an empty one, which is most likely an unset shell variable, and would stand for all.
func setName(to *string, value string) error {
	if *to = value; value == "" {
		return errors.New("it is empty")
	}
	return nil
}
