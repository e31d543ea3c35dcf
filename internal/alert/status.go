package alert

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"edgelog/internal/alert/event"
	"edgelog/store"
)

// A RuleStatus sums up one rule.
type RuleStatus struct {
	Name    string `json:"name"`
	Kind    Kind   `json:"kind"`
	Spec    Spec   `json:"rule"`
	Firing  int    `json:"firing"`
	Pending int    `json:"pending"`           // alerts whose state has not held for long enough
	Watched int    `json:"watched,omitempty"` // the devices of a silent rule, or the patterns that a new_pattern rule knows
	// QuietSeconds is how much longer a new_pattern rule only learns.
	QuietSeconds int64 `json:"quiet_seconds,omitempty"`
	// Doubt says why it could not have fired, which points to a mistake in it.
	Doubt string `json:"doubt,omitempty"`
	Counts
}

// Rules lists the configured rules in order of name, and those that only the saved state has.
func (e *Engine) Rules() []RuleStatus {
	streams := e.db.Streams()
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.load()
	rules := slices.Clone(e.state.rules)
	for _, d := range e.definitions {
		if !slices.ContainsFunc(e.state.rules, func(r *rule) bool { return r.name == d.name }) {
			rules = append(rules, newRule(d))
		}
	}
	all := make([]RuleStatus, len(rules))
	for i, r := range rules {
		all[i] = RuleStatus{Name: r.name, Kind: r.kind, Spec: r.spec, Watched: len(r.watches) + len(r.patterns), Counts: r.counts,
			QuietSeconds: int64(max(0, r.QuietUntil-e.now()).Seconds()), Doubt: r.doubt(streams)}
		for _, a := range r.allAlerts() {
			if a.isFiring() {
				all[i].Firing++
			} else if a.phase == pending {
				all[i].Pending++
			}
		}
	}
	slices.SortFunc(all, func(a, b RuleStatus) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// now is the running time. The mutex must be held.
func (e *Engine) now() time.Duration {
	if !e.isRunning {
		return e.state.running
	}
	return e.state.running + e.options.Clock.Elapsed() - e.elapsed
}

// Problems says what keeps the rules from doing all that they should.
func (e *Engine) Problems() (problems []string) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.state == nil {
		return nil
	}
	if e.lost != "" {
		problems = append(problems, e.lost)
	}
	if e.failure != nil {
		problems = append(problems, fmt.Sprintf("the alert rules have stopped: %v", e.failure))
	}
	if e.saves.failure != nil {
		problems = append(problems, fmt.Sprintf("alerts cannot be stored, and so are not sent: %v", e.saves.failure))
	}
	if e.state.isFull {
		problems = append(problems, "the alert rules have used up their share of the memory, so some devices go unwatched: narrow the rules with where, or raise memory")
	}
	for _, r := range e.state.rules {
		if r.problem != "" {
			problems = append(problems, fmt.Sprintf("alert rule %s: %s", r.name, r.problem))
		}
	}
	return problems
}

// Mutes lists those in force.
func (e *Engine) Mutes() []Mute {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.load()
	now := e.options.Clock.Wall()
	return slices.DeleteFunc(append([]Mute{}, e.state.mutes...), func(m Mute) bool { return !m.Until.After(now) })
}

// A Selection picks alerts. In its rule and device, * stands for any run of characters, and so does an empty one.
type Selection struct {
	Rule, Device string
	Limit        int
	// AsAnnounced picks them as the notifiers know them: a storm stands in for its alerts.
	AsAnnounced bool
}

// Picks reports whether an alert is among the selected.
func (s Selection) Picks(rule, device string) bool {
	return (s.Rule == "" || matches(s.Rule, rule)) && (s.Device == "" || matches(s.Device, device))
}

// Firing lists the alerts that fire, newest first, each as its event would be now but with no ID. It counts those past the limit too.
func (e *Engine) Firing(ctx context.Context, s Selection) (alerts []event.Event, total int) {
	type entry struct {
		rule   *rule
		key    key
		alert  alert
		device string
	}
	var entries []entry
	trim := func() {
		slices.SortFunc(entries, func(a, b entry) int {
			return cmp.Or(cmp.Compare(b.alert.since, a.alert.since), strings.Compare(a.rule.name, b.rule.name), strings.Compare(a.device, b.device), cmp.Compare(a.key, b.key))
		})
		entries = entries[:min(len(entries), s.Limit)]
	}
	e.mutex.Lock()
	e.load()
	e.readClock(nil)
	st, pageURL := e.state, e.settings.PageURL
	for _, r := range st.rules {
		for k, a := range r.allAlerts() {
			if device := st.deviceOf(r, k); a.isFiring() && s.Picks(r.name, device) && (!s.AsAnnounced || a.notice == announced) {
				entries, total = append(entries, entry{r, k, a, device}), total+1
			}
			if len(entries) > 2*s.Limit {
				trim()
			}
		}
	}
	trim()
	alerts = make([]event.Event, 0, len(entries))
	for i, each := range entries {
		alerts = append(alerts, st.describe(each.rule, each.key, &each.alert, event.Firing))
		alerts[i].Muted = st.isMuted(each.rule.name, each.device)
	}
	for _, r := range st.rules {
		if s.AsAnnounced && r.Storm.IsFiring {
			alerts = append(alerts, st.describeStorm(r, event.Firing))
		}
	}
	e.mutex.Unlock()

	for i := range alerts {
		complete(ctx, e.db, &alerts[i], pageURL, store.SkipCold)
	}
	return alerts, total
}
