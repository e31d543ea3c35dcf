package alert

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
	"time"

	"edgelog/internal/alert/event"
	"edgelog/internal/memory"
	"edgelog/internal/storage/filter"
	"edgelog/internal/text/units"
	"edgelog/store"
)

// maxTrialPolls bounds how often a trial runs a rule's statement.
const maxTrialPolls = 300

// A Trial asks what a rule would have raised, had it been added at Since and had each record arrived at its own time.
type Trial struct {
	Name         string
	Spec         Spec
	Since, Until time.Time
	Limit        int // of the events that are returned
	ColdLimit    int64
}

// A TrialResult has the first events of a Trial, and counts them all.
type TrialResult struct {
	Events []event.Event `json:"alerts"`
	Total  int           `json:"total"`
	Counts               // of alerts
	Notes  []string      `json:"notes,omitempty"`
	Gaps   []store.Gap   `json:"-"`
}

// A trial is a state of its own, whose clock follows the stored records.
type trial struct {
	Trial
	*state
	rule   *rule
	claim  *memory.Claim
	result TrialResult
}

// Try runs a Trial. It stores nothing, and tells no notifier.
func (e *Engine) Try(ctx context.Context, asked Trial) (TrialResult, error) {
	d, err := define(asked.Name, asked.Spec)
	if err != nil {
		return TrialResult{}, fmt.Errorf("%w: %w", store.ErrInvalid, err)
	}
	if span := asked.Until.Sub(asked.Since); span <= 0 || span > maxDuration {
		return TrialResult{}, fmt.Errorf("%w: a test must start before it ends, and by at most ten years", store.ErrInvalid)
	}
	e.mutex.Lock()
	settings := e.settings
	e.mutex.Unlock()
	// It may take what the live rules leave of the share.
	claim := e.db.Memory().Claim(memory.Alerts)
	defer claim.Release()
	t := &trial{Trial: asked, state: newState(max(e.options.MaxBytes/16, e.options.MaxBytes-e.db.Memory().Used(memory.Alerts))), claim: &claim}
	t.gateway, t.wall, t.result.Events = settings.Gateway, asked.Since.UnixNano(), []event.Event{}
	t.setRules([]definition{d})
	t.rule = t.rules[0]

	switch d.kind {
	case Problems:
		t.wall, t.rule.hold = asked.Until.UnixNano(), 0
		t.takeAnswer(t.rule, e.ask(ctx, &d))
		t.result.Notes = append(t.result.Notes, "past problems are not kept, so these are the present ones")
	case SQL:
		err = t.poll(ctx, e.db)
	default:
		err = t.replay(ctx, e.db)
	}
	if err != nil {
		return TrialResult{}, err
	}
	t.collect()
	for i := range t.result.Events {
		complete(ctx, e.db, &t.result.Events[i], settings.PageURL, asked.ColdLimit)
	}
	if t.isFull {
		t.result.Notes = append(t.result.Notes, "there was no memory for all the devices, so some were left out")
	}
	if t.rule.problem != "" {
		t.result.Notes = append(t.result.Notes, t.rule.problem)
	}
	t.result.Counts = t.rule.counts
	return t.result, context.Cause(ctx)
}

// advance moves the clock on to a time, and stops at each deadline on the way.
func (t *trial) advance(ctx context.Context, to int64) error {
	end := time.Duration(to - t.Since.UnixNano())
	moveTo := func(running time.Duration) { t.running, t.wall = running, t.Since.UnixNano()+int64(running) }
	for t.nextDeadline() <= end {
		moveTo(max(t.running, t.nextDeadline()))
		t.tick()
		t.claim.Set(t.measure())
		t.collect()
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	moveTo(end)
	t.collect()
	return nil
}

func (t *trial) collect() {
	room := max(0, t.Limit-len(t.result.Events))
	t.result.Events = append(t.result.Events, t.outbox[:min(room, len(t.outbox))]...)
	t.result.Total, t.outbox = t.result.Total+len(t.outbox), t.outbox[:0]
}

// poll leaves the cold tier out, as the live rule does. Its many queries would multiply any limit on downloads.
func (t *trial) poll(ctx context.Context, db Database) error {
	every := t.rule.every
	if span := t.Until.Sub(t.Since); span/every > maxTrialPolls {
		every = (span/maxTrialPolls + time.Second).Truncate(time.Second)
		t.result.Notes = append(t.result.Notes, fmt.Sprintf("the query ran every %s and not every %s, so a shorter alert may be missing: test a shorter time to see those",
			units.FormatDuration(every), units.FormatDuration(t.rule.every)))
	}
	for at := t.Since; at.Before(t.Until); {
		if at = at.Add(every); at.After(t.Until) {
			at = t.Until
		}
		if err := t.advance(ctx, at.UnixNano()); err != nil {
			return err
		}
		found := askSQL(ctx, db, &t.rule.definition, at.Local(), at)
		if found.problem != "" {
			return fmt.Errorf("%w: %s", store.ErrInvalid, found.problem)
		}
		t.takeAnswer(t.rule, found)
	}
	t.result.Notes = append(t.result.Notes, t.rule.notes...)
	return nil
}

func (t *trial) replay(ctx context.Context, db Database) error {
	r := t.rule
	if r.needsBaseline() {
		base, err := loadBaseline(ctx, db, &r.definition, t.Since, t.Since, t.maxBytes)
		if err != nil {
			return err
		}
		t.learn(r, base)
	}
	w, err := newWindow(t.rules, t.Until.Local())
	if err != nil {
		return err
	}
	q, err := r.records(r.spec.Match, t.Until.Local())
	if err != nil {
		return err
	}
	q = q.Within(t.Since, t.Until)
	q.Forward, q.ColdLimit, q.Write = true, t.ColdLimit, &verdictWriter{window: w, stream: r.spec.Stream}

	one := filter.Bitmap{1}
	passed := &piece{passed: []verdict{{r, one}}, patterns: []uint64{0}}
	pieces := [...]*piece{hasNoVerdict: {}, hasPassed: passed, hasFailed: {failed: []verdict{{r, one}}}}
	var s sighting
	var text []byte
	found, err := db.Query(ctx, q, func(record *store.Record) error {
		if err := t.advance(ctx, record.Place.Time); err != nil {
			return err
		}
		text = append(text[:0], record.Raw...)
		passed.patterns[0] = binary.LittleEndian.Uint64(text[1:])
		s = sighting{place: record.Place, received: record.Place.Time / int64(time.Second), piece: pieces[text[0]], device: text[verdictBytes:]}
		t.observe(&s)
		return nil
	})
	if err != nil {
		return err
	}
	t.result.Gaps = found.Incomplete
	t.result.Notes = append(t.result.Notes, t.doubts(ctx, db)...)
	return t.advance(ctx, t.Until.UnixNano())
}

// doubts tells a rule that found nothing wrong from one that is wrong itself.
func (t *trial) doubts(ctx context.Context, db Database) []string {
	r, streams := t.rule, db.Streams()
	if r.spec.Stream == "" || slices.Contains(streams, r.spec.Stream) {
		if notes := r.unknownFields(ctx, db, t.Until.Local(), t.ColdLimit); len(notes) > 0 {
			return notes
		}
	}
	if doubt := r.doubt(streams); doubt != "" {
		return []string{doubt}
	}
	if r.reach == noRecord && r.kind != Match { // whose query leaves out the records that fail it
		return []string{"there is no record of that time for the rule to look at"}
	}
	return nil
}

// What a verdictWriter puts first.
const (
	hasNoVerdict = iota
	hasPassed
	hasFailed

	verdictBytes = 1 + 8
)

// A verdictWriter has a query give, in place of each record, one rule's verdict on it, its pattern and its device.
type verdictWriter struct {
	mutex  sync.Mutex
	window *window
	stream string
}

func (*verdictWriter) Size(*store.Block) int { return 32 }

func (v *verdictWriter) Write(b *store.Block, rows []uint32, add func([]byte)) error {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	turns := make([]int32, len(rows))
	for i := range turns {
		turns[i] = int32(i)
	}
	err := v.window.visit(b, v.stream, rows, turns)
	var text []byte
	v.window.drain(func(s *sighting) {
		outcome, pattern := byte(hasNoVerdict), uint64(0)
		switch p := s.piece; {
		case len(p.passed) > 0 && p.passed[0].rows.Has(s.index):
			outcome = hasPassed
		case len(p.failed) > 0 && p.failed[0].rows.Has(s.index):
			outcome = hasFailed
		}
		if s.piece.patterns != nil {
			pattern = s.piece.patterns[s.index]
		}
		text = append(binary.LittleEndian.AppendUint64(append(text[:0], outcome), pattern), s.device...)
		add(text)
	})
	return err
}
