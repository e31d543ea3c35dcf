package alert

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"edgelog/internal/storage/scan"
	"edgelog/internal/text/typo"
	"edgelog/store"
)

const maxMutes = 200

// A Mute keeps the alerts that it matches from the notifiers for a time. In its rule and device, * stands for any run of characters.
type Mute struct {
	ID     string    `json:"id"`
	Rule   string    `json:"rule"`
	Device string    `json:"device"`
	Until  time.Time `json:"until"`
	Reason string    `json:"reason,omitempty"`

	Gateway string `json:"gateway,omitempty"` // only in a hub's list, where its own mutes have none
}

func matches(pattern, text string) bool { return scan.MatchesAny([]string{pattern}, text) }

func (st *state) isMuted(rule, device string) bool {
	return slices.ContainsFunc(st.mutes, func(m Mute) bool {
		return m.Until.UnixNano() > st.wall && matches(m.Rule, rule) && matches(m.Device, device)
	})
}

// endMutes drops those that have run out, and announces what they hid and still fires.
func (st *state) endMutes() {
	before := len(st.mutes)
	st.mutes = slices.DeleteFunc(st.mutes, func(m Mute) bool { return m.Until.UnixNano() <= st.wall })
	if len(st.mutes) == before {
		return
	}
	for _, r := range st.rules {
		st.announceAgain(r, func(a *alert, device string) bool {
			return (a.notice == muted || a.notice == unrecorded) && !st.isMuted(r.name, device)
		})
	}
}

// nextMuteEnd is in running time.
func (st *state) nextMuteEnd() time.Duration {
	due := never
	for _, m := range st.mutes {
		due = min(due, st.running+time.Duration(m.Until.UnixNano()-st.wall))
	}
	return due
}

// Mute durably adds a mute that lasts for a span. An empty rule or device stands for all.
func (e *Engine) Mute(ctx context.Context, m Mute, span time.Duration) (Mute, error) {
	m.ID, m.Rule, m.Device = strings.ToLower(rand.Text()[:8]), cmp.Or(m.Rule, "*"), cmp.Or(m.Device, "*")
	err := e.change(ctx, func(st *state) error {
		names := e.ruleNames()
		switch {
		case span <= 0 || span > maxDuration:
			return fmt.Errorf("%w: a mute lasts from 1s to 10y", store.ErrInvalid)
		case max(len(m.Rule), len(m.Device), len(m.Reason)) > maxTextBytes:
			return fmt.Errorf("%w: a mute's device and reason may take %d bytes each", store.ErrInvalid, maxTextBytes)
		case len(st.mutes) >= maxMutes:
			return fmt.Errorf("%w: there are %d mutes already: end some, or use * to cover several devices", store.ErrInvalid, maxMutes)
		case m.Rule != "*" && !slices.ContainsFunc(names, func(name string) bool { return matches(m.Rule, name) }):
			return fmt.Errorf("%w rule %q%s", ErrUnknown, m.Rule, typo.Suggest(m.Rule, names))
		}
		m.Until = timeOf(st.wall).Add(span)
		st.mutes = append(st.mutes, m)
		return nil
	})
	return m, err
}

// Unmute durably ends a mute now.
func (e *Engine) Unmute(ctx context.Context, id string) (m Mute, err error) {
	err = e.change(ctx, func(st *state) error {
		at := slices.IndexFunc(st.mutes, func(each Mute) bool { return each.ID == id })
		if at < 0 {
			return fmt.Errorf("%w mute %q; it may have run out", ErrUnknown, id)
		}
		st.mutes[at].Until = timeOf(st.wall)
		m = st.mutes[at]
		st.endMutes()
		return nil
	})
	return m, err
}

// Retire durably ends the alerts of some devices, and stops watching them until they report again. In a
// pattern, * stands for any run of characters. It counts the devices that the rules knew.
func (e *Engine) Retire(ctx context.Context, patterns ...string) (count int, err error) {
	err = e.change(ctx, func(st *state) error {
		found := map[string]struct{}{}
		picks := func(device string) bool {
			isPicked := scan.MatchesAny(patterns, device)
			if isPicked {
				found[device] = struct{}{}
			}
			return isPicked
		}
		for _, r := range st.rules {
			if !r.kind.isPolled() {
				st.forget(r, picks, "the device was retired")
			}
		}
		for device := range found {
			delete(st.devices, keyOf([]byte(device)))
		}
		if count = len(found); count == 0 {
			return fmt.Errorf("%w device %q among those that the rules watch", ErrUnknown, strings.Join(patterns, ", "))
		}
		return nil
	})
	return count, err
}
