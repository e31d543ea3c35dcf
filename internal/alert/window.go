package alert

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/zeebo/xxh3"

	"edgelog/internal/alert/event"
	"edgelog/internal/query/explore"
	"edgelog/internal/sql"
	"edgelog/internal/sql/table"
	"edgelog/internal/storage/columnar"
	"edgelog/internal/storage/filter"
	"edgelog/store"
	"edgelog/store/record"
)

// A sighting is one record, as much of it as the rules need.
type sighting struct {
	place    record.Place
	received int64 // in seconds
	device   []byte
	piece    *piece
	index    int // in the piece

	// The state fills these in.
	key          key
	at           int64         // its time by the gateway's clock
	age          time.Duration // when it arrived
	newestBefore int64         // of its device
}

// A piece is some rows of one block, and the rules' verdicts on them. A rule with nothing to say is not listed.
type piece struct {
	passed   []verdict
	failed   []verdict     // only of when rules
	judged   filter.Bitmap // the rows on which some when rule has a verdict
	patterns []uint64      // of the rows that a new_pattern rule passed
}

type verdict struct {
	rule *rule
	rows filter.Bitmap
}

// A seen is a sighting as a window keeps it. Its turn is its place in the order of arrival, and the id of its device
// is a range of window.names.
type seen struct {
	cause
	received           int64
	piece              *piece
	turn, index        int32
	nameStart, nameEnd int32
}

// A window gathers the records of one step of the subscription. It tests all the rules on each block
// at once, in whatever order the blocks come, and then gives the records back in order of arrival.
type window struct {
	tests      []test
	conditions []string // of all the rules, each once
	judge      *sql.Judge
	judgedAt   time.Time // what now() is in the conditions
	namer      explore.Namer

	seen  []seen
	names []byte
}

// A test says which of the window's conditions are a rule's.
type test struct {
	rule             *rule
	where, condition int
	reach            reach // for the rule, which may be changed only as the window is drained
}

func newWindow(rules []*rule, now time.Time) (*window, error) {
	w := new(window)
	number := func(condition string) int {
		if !slices.Contains(w.conditions, condition) {
			w.conditions = append(w.conditions, condition)
		}
		return slices.Index(w.conditions, condition)
	}
	for _, r := range rules {
		if !r.kind.isPolled() {
			w.tests = append(w.tests, test{rule: r, where: number(cmp.Or(r.spec.Where, "true")), condition: number(r.condition())})
		}
	}
	if err := w.compile(now); err != nil {
		return nil, err
	}
	for _, t := range w.tests {
		t.rule.fields = slices.DeleteFunc(w.judge.Names(t.condition), func(name string) bool { return name != event.MessagePart && slices.Contains(table.Star, name) })
	}
	return w, nil
}

func (w *window) compile(now time.Time) (err error) {
	w.judge, err = sql.NewJudge(w.conditions, now)
	if w.judgedAt = now; !slices.ContainsFunc(w.conditions, mentionsNow.MatchString) {
		w.judgedAt = time.Time{}
	}
	return err
}

var mentionsNow = regexp.MustCompile(`(?i)\b(now|today|current_\w+)\b`)

// setTime keeps now() in the conditions right to a second.
func (w *window) setTime(now time.Time) error {
	if w.judgedAt.IsZero() || now.Round(0).Sub(w.judgedAt).Abs() < time.Second {
		return nil
	}
	return w.compile(now)
}

// visit is a store.SubscriptionVisitor.
func (w *window) visit(b *store.Block, stream string, rows []uint32, turns []int32) error {
	if !slices.ContainsFunc(w.tests, func(t test) bool { return record.IsAskedFor(stream, t.rule.spec.Stream) }) {
		return nil
	}
	return w.judge.Test(b, rows, func(rows []uint32, verdicts []sql.Verdict) {
		p := w.newPiece(b, stream, rows, verdicts)
		devices, received := b.Part(store.RoleDevice), b.Vector(store.RoleReceived)
		times, heads, ranks := b.Vector(store.RoleTime), b.Vector(columnar.Head), b.Vector(columnar.Rank)
		for i := 0; i < len(rows) && b.Err() == nil; i++ {
			row, start := rows[i], int32(len(w.names))
			w.names = append(w.names, devices.Text(row)...)
			w.seen = append(w.seen, seen{cause{times[row], uint32(heads[row]), uint32(ranks[row])}, received[row], p, turns[i], int32(i), start, int32(len(w.names))})
		}
		turns = turns[len(rows):]
	})
}

func (w *window) newPiece(b *store.Block, stream string, rows []uint32, verdicts []sql.Verdict) *piece {
	p := new(piece)
	var named filter.Bitmap
	for i := range w.tests {
		t := &w.tests[i]
		if !record.IsAskedFor(stream, t.rule.spec.Stream) {
			continue
		}
		own := verdicts[t.condition]
		if t.reach != decided {
			t.reach = max(t.reach, reachOf(verdicts[t.where].True, own))
		}
		if t.rule.kind != When {
			own.False = nil
		}
		if t.rule.spec.Where != "" {
			own.True, own.False = own.True.And(verdicts[t.where].True), own.False.And(verdicts[t.where].True)
		}
		if own.True != nil {
			p.passed = append(p.passed, verdict{t.rule, own.True})
		}
		if own.False != nil {
			p.failed = append(p.failed, verdict{t.rule, own.False})
		}
		switch t.rule.kind {
		case When:
			p.judged = p.judged.Or(own.True).Or(own.False)
		case NewPattern:
			named = named.Or(own.True)
		}
	}
	if named != nil {
		p.patterns = w.patternsOf(b, rows, named)
	}
	return p
}

func reachOf(where filter.Bitmap, condition sql.Verdict) reach {
	switch {
	case where == nil:
		return outsideWhere
	case condition.True.Or(condition.False).And(where) == nil:
		return undecided
	}
	return decided
}

func (w *window) patternsOf(b *store.Block, rows []uint32, wanted filter.Bitmap) []uint64 {
	var picked []uint32
	var indexes []int
	for i, row := range rows {
		if wanted.Has(i) {
			picked, indexes = append(picked, row), append(indexes, i)
		}
	}
	patterns := make([]uint64, len(rows))
	w.namer.Name(b, picked, func(i int, kind string) { patterns[indexes[i]] = xxh3.HashString(kind) })
	return patterns
}

// drain passes on the records in order, and empties the window. The sighting is reused.
func (w *window) drain(take func(*sighting)) (count int) {
	slices.SortFunc(w.seen, func(a, b seen) int { return cmp.Compare(a.turn, b.turn) })
	var s sighting
	for i := range w.seen {
		r := &w.seen[i]
		s.place, s.received = record.Place{Time: r.time, Head: r.head, Rank: r.rank}, r.received
		s.device, s.piece, s.index = w.names[r.nameStart:r.nameEnd], r.piece, int(r.index)
		take(&s)
	}
	for _, t := range w.tests {
		t.rule.reach = max(t.rule.reach, t.reach)
	}
	count = len(w.seen)
	w.reset()
	return count
}

func (w *window) reset() {
	clear(w.seen)
	w.seen, w.names = w.seen[:0], w.names[:0]
}
