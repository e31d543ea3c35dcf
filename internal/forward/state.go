package forward

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"edgelog/internal/uplink"
	"edgelog/store"
)

// statePrefix starts the names of the store's positions whose values are states.
const statePrefix = "sender/"

const (
	// removedGrace is how long the position of a sender that has left the settings is kept. So a slip in
	// the file loses nothing, and a name that comes back next year does not bring a year of old alerts.
	removedGrace = 7 * 24 * time.Hour
	// firstBelievableYear tells a clock that has been set from one that has not.
	firstBelievableYear = 2025
)

// state is what a sender stores beside its subscription's position, as JSON.
type state struct {
	Destination string       `json:"to"`
	Usage       uplink.Usage `json:"usage"`

	Sent        int64     `json:"sent,omitempty"`
	Refused     int64     `json:"refused,omitempty"`
	Missed      int64     `json:"missed,omitempty"`
	LastSent    time.Time `json:"last_sent,omitzero"`
	LastRefused string    `json:"last_refused,omitempty"`

	Removed time.Time `json:"removed,omitzero"` // when serve first missed it in the settings
}

func (s state) position(id string) store.Position {
	value, _ := json.Marshal(s) // its times are the clock's, so this cannot fail
	return store.Position{Name: statePrefix + id, Value: value}
}

// storedStates are by id. One that cannot be read only loses its counts.
func storedStates(db *store.Store) map[string]state {
	states := map[string]state{}
	for name, value := range db.Positions(statePrefix) {
		var s state
		_ = json.Unmarshal(value, &s)
		states[strings.TrimPrefix(name, statePrefix)] = s
	}
	return states
}

func forget(id string) []store.Position {
	return []store.Position{store.Unsubscribe(id), {Name: statePrefix + id}}
}

// reconcile makes the stored states agree with the plans, and returns them. It writes nothing if they do.
func (s *Set) reconcile(plans []plan, now time.Time) (map[string]state, error) {
	states := storedStates(s.db)
	var absent []string
	for _, id := range slices.Sorted(maps.Keys(states)) {
		if removed := states[id].Removed; !removed.IsZero() && now.Sub(removed) > removedGrace {
			delete(states, id)
			if err := s.write(forget(id)); err != nil {
				return states, err
			}
		} else if !slices.ContainsFunc(plans, func(p plan) bool { return p.id() == id }) {
			absent = append(absent, id)
		}
	}

	var changes []store.Position
	var failures error
	for _, p := range plans {
		before, isKnown := states[p.id()]
		formerly := slices.IndexFunc(absent, func(id string) bool {
			return strings.HasPrefix(id, string(p.kind)+"/") && states[id].Destination == p.destination
		})
		switch {
		case isKnown && (!s.options.Serving || before.Destination == p.destination && before.Removed.IsZero()):
			continue
		case isKnown:
		case formerly >= 0:
			old := absent[formerly]
			s.log.Info(p.title()+" goes on where its old name left off", "old", old)
			before, absent = states[old], slices.Delete(absent, formerly, formerly+1)
			changes = append(append(changes, s.positionOf(old, p.id())), forget(old)...)
		default:
			failures = errors.Join(failures, s.begin(p))
		}
		before.Destination, before.Removed = p.destination, time.Time{}
		states[p.id()], changes = before, append(changes, before.position(p.id()))
	}

	// Other commands are often run without serve's settings, so only serve knows that a sender was removed.
	for _, id := range absent {
		if gone := states[id]; s.options.Serving && gone.Removed.IsZero() && now.Year() >= firstBelievableYear {
			s.log.Info("the settings no longer have this sender, whose position is kept for a week", "name", id)
			gone.Removed = now.UTC()
			changes = append(changes, gone.position(id))
		}
	}
	return states, errors.Join(failures, s.write(changes))
}

// positionOf returns one subscription's stored position under the name of another.
func (s *Set) positionOf(from, to string) store.Position {
	name := store.Unsubscribe(from).Name
	return store.Position{Name: store.Unsubscribe(to).Name, Value: s.db.Positions(name)[name]}
}

var errBegun = errors.New("the subscription has a position")

// begin stores a new sender's first position, so that it misses no record that is accepted after this.
func (s *Set) begin(p plan) error {
	// It reads nothing, whatever its filter. Bookmarks are the same for all queries.
	nothing := store.Query{Stream: store.DefaultStream, Until: time.Unix(0, 1), ColdLimit: store.SkipCold}
	err := s.db.Subscribe(context.Background(), store.Subscription{Name: p.id(), Query: nothing, FromOldest: p.fromEarliest, ManualCommit: true},
		func(*store.Delivery) error { return errBegun })
	if errors.Is(err, errBegun) || errors.Is(err, store.ErrUnreadable) {
		return nil
	}
	return err
}

func (s *Set) write(positions []store.Position) error {
	if len(positions) == 0 {
		return nil
	}
	receipt, err := s.db.Write(context.Background(), store.Batch{Positions: positions})
	if err != nil {
		return err
	}
	return receipt.Sync()
}
