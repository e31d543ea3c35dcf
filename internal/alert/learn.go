package alert

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"edgelog/internal/query/explore"
	"edgelog/store"
)

// maxPatterns bounds what a new_pattern rule remembers. Logs with more have values that are not recognised as such.
const maxPatterns = 50_000

// learnPattern reports whether a pattern is new. Only its hash is kept, so no deleted text lingers.
func (r *rule) learnPattern(pattern uint64, st *state) (isNew bool) {
	if _, isKnown := r.patterns[pattern]; isKnown {
		return false
	}
	if len(r.patterns) >= maxPatterns {
		r.problem = fmt.Sprintf("it has seen %d patterns, and reports no more: narrow it with where", maxPatterns)
		return false
	}
	if !st.reserve(patternBytes) {
		return false
	}
	r.patterns[pattern] = struct{}{}
	return true
}

// A baseline is what a new rule takes from the stored records: the patterns that a new_pattern rule must
// not report as new, or the devices that a silent rule should expect to hear from.
type baseline struct {
	patterns   map[uint64]struct{}
	devices    map[string]struct{} // that have reported lately
	hasRecords bool
	isCut      bool // there was no memory for all the devices
}

func (r *rule) needsBaseline() bool {
	return !r.HasLearned && (r.kind == NewPattern || r.kind == Silent)
}

// loadBaseline makes a baseline from the records on the gateway, up to until unless that is zero. It collects no more devices
// than fit in maxBytes.
func loadBaseline(ctx context.Context, db Database, d *definition, now, until time.Time, maxBytes int64) (baseline, error) {
	base := baseline{patterns: map[uint64]struct{}{}, devices: map[string]struct{}{}}
	q, err := d.records("", now)
	if err != nil {
		return base, err
	}
	q = q.Within(time.Time{}, until)
	if d.kind == Silent {
		q = q.Within(now.Add(-max(d.maxAge, d.silence)), time.Time{})
		q.Form = store.Meta
	}
	var mutex sync.Mutex
	var namer explore.Namer
	visit := func(b *store.Block, _ string, rows []uint32) error {
		mutex.Lock()
		defer mutex.Unlock()
		if d.kind == NewPattern {
			namer.Name(b, rows, func(_ int, kind string) {
				if len(base.patterns) < maxPatterns {
					base.patterns[xxh3.HashString(kind)] = struct{}{}
				}
			})
			return nil
		}
		devices := b.Part(store.RoleDevice)
		for _, row := range rows {
			if _, isKnown := base.devices[string(devices.Text(row))]; isKnown {
				continue
			}
			if base.isCut = int64(len(base.devices))*(deviceBytes+watchBytes) >= maxBytes; !base.isCut {
				base.devices[string(devices.Text(row))] = struct{}{}
			}
		}
		return nil
	}
	if _, err := db.Scan(ctx, q, func() store.Visitor { return visit }); err != nil {
		return base, err
	}
	first := store.Query{Stream: d.spec.Stream, Until: until, Limit: 1, Form: store.Meta, ColdLimit: store.SkipCold}
	_, err = db.Query(ctx, first, func(*store.Record) error {
		base.hasRecords = true
		return nil
	})
	return base, err
}

// learn starts a rule off. With no records to learn from, every pattern would be new, so it keeps quiet for a while.
func (st *state) learn(r *rule, base baseline) {
	for pattern := range base.patterns {
		r.learnPattern(pattern, st)
	}
	for name := range base.devices {
		s := sighting{device: []byte(name), key: keyOf([]byte(name))}
		if _, isKnown := st.devices[s.key]; !isKnown {
			st.makeRoomForDevice()
		}
		st.hear(r, &s, false)
	}
	if r.kind == NewPattern && (!base.hasRecords || r.spec.Learn != "") {
		r.QuietUntil = st.running + r.learn
		r.schedule(r.QuietUntil)
	}
	r.HasLearned, st.isFull = true, st.isFull || base.isCut
}
