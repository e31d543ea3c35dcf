// Package group computes aggregates by key.
package group

import (
	"cmp"
	"runtime"
	"slices"
	"sync"

	"edgelog/internal/sql/expr"
	"edgelog/internal/sql/usage"
	"edgelog/internal/sql/value"
)

// Advice is for a query whose groups do not fit.
const Advice = "narrow it with WHERE, group by fewer or coarser keys, ask for fewer aggregates"

// A Table holds the groups of one query. There is one for all goroutines, so that no group is held twice.
type Table struct {
	keys       []*expr.Node
	aggregates []*state

	mutex   sync.Mutex
	account *usage.Account
	groups  usage.Keys
	taken   int64
	isFull  bool
}

// New makes a table, which with no keys has one group from the start. Close it after use.
func New(keys []*expr.Node, aggregates []*Aggregate, share *usage.Share) *Table {
	account := share.Account(Advice)
	t := &Table{keys: keys, account: account}
	if len(keys) == 0 {
		t.groups.Number(nil, account)
	}
	for _, a := range aggregates {
		s := a.start()
		s.grow(t.groups.Len(), account)
		t.aggregates = append(t.aggregates, s)
	}
	return t
}

// Close gives the table's memory back.
func (t *Table) Close() {
	t.account.Close()
	t.groups, t.aggregates = usage.Keys{}, nil
}

// IsFull reports whether Add failed for lack of memory.
func (t *Table) IsFull() bool { return t.isFull }

// Size counts the rows that were added, and the bytes that their groups take.
func (t *Table) Size() (rows, bytes int64) { return t.taken, t.account.Held() }

// Notes say what the aggregates left out, over all the tables of one grouping.
type Notes struct {
	Texts   []string // for each aggregate; empty if there is nothing to say
	skipped []skipped
}

// Add takes in a table that has all its rows.
func (n *Notes) Add(t *Table) {
	if n.Texts == nil {
		n.Texts, n.skipped = make([]string, len(t.aggregates)), make([]skipped, len(t.aggregates))
	}
	for i, a := range t.aggregates {
		n.skipped[i] += *a.skips()
		*a.skips() = n.skipped[i]
		n.Texts[i] = cmp.Or(a.note(), n.Texts[i])
	}
}

// Add takes in a batch. It is safe for concurrent use.
func (t *Table) Add(b *expr.Batch) error {
	var few [8]expr.Vector
	vectors := expr.EvalAll(few[:0], t.keys, b)
	for _, a := range t.aggregates {
		for _, arg := range a.Args {
			vectors = append(vectors, arg.Eval(b))
		}
	}
	if b.Err != nil {
		return b.Err
	}
	keys, args := vectors[:len(t.keys)], vectors[len(t.keys):]
	var fewHistograms [4]histogram
	histograms := t.appendHistograms(fewHistograms[:0], keys, args, b)

	t.lock()
	defer t.mutex.Unlock()
	var groups []uint32
	if len(histograms) == 0 || slices.ContainsFunc(histograms, func(own histogram) bool { return own.repeats == nil }) {
		groups = Number(&t.groups, keys, b, t.account)
	}
	for i, a := range t.aggregates {
		r := rows{groups: groups, args: args[:len(a.Args)], batch: b, account: t.account}
		if own := histograms[i]; own.repeats != nil {
			r.groups = number(&t.groups, own.columns[:len(keys)], len(own.repeats), b, t.account)
			r.args, r.repeats = own.columns[len(keys):], own.repeats
		}
		a.grow(t.groups.Len(), t.account)
		a.take(r)
		args = args[len(a.Args):]
	}
	err := t.account.Settle()
	t.taken, t.isFull = t.taken+int64(b.Len), t.isFull || err != nil
	return err
}

// appendHistograms gives a histogram of the keys and arguments for each aggregate. It is empty if the aggregate needs the rows themselves.
func (t *Table) appendHistograms(histograms []histogram, keys, args []expr.Vector, b *expr.Batch) []histogram {
	var few [8]expr.Vector
	for _, a := range t.aggregates {
		var own histogram
		if a.takesHistogram(args[:len(a.Args)]) {
			own = histogramOf(append(append(few[:0], keys...), args[:len(a.Args)]...), b)
		}
		histograms, args = append(histograms, own), args[len(a.Args):]
	}
	return histograms
}

// lock spins first, since a batch takes microseconds and waking a goroutine that waited for one takes longer.
func (t *Table) lock() {
	const tries = 200
	for range tries {
		if t.mutex.TryLock() {
			return
		}
		runtime.Gosched()
	}
	t.mutex.Lock()
}

// Number gives each row the number of its key. It looks a key up once for each mix of the vectors'
// values if those are few, and otherwise once for each run of rows.
func Number(known *usage.Keys, keys []expr.Vector, b *expr.Batch, account *usage.Account) []uint32 {
	return number(known, keys, b.Len, b, account)
}

func number(known *usage.Keys, keys []expr.Vector, rows int, b *expr.Batch, account *usage.Account) []uint32 {
	numbers := b.Indexes(rows)
	lookUp := func(row int) uint32 {
		b.Buffer = expr.Encode(b.Buffer[:0], keys, row)
		return known.Number(b.Buffer, account)
	}
	if areFixed(keys) && len(numbers) > 0 {
		numbers[0] = lookUp(0)
		for done := 1; done < len(numbers); done *= 2 {
			copy(numbers[done:], numbers[:done])
		}
		return numbers
	}
	mixOf, mixes := mix(keys, rows, rows/2+1, b)
	if mixOf == nil {
		for row := range numbers {
			if row > 0 && sameAsPrevious(keys, row) {
				numbers[row] = numbers[row-1]
			} else {
				numbers[row] = lookUp(row)
			}
		}
		return numbers
	}
	ofMix := b.Indexes(mixes)
	clear(ofMix)
	for row, mix := range mixOf[:len(numbers)] {
		number := ofMix[mix]
		if number == 0 {
			number = lookUp(row) + 1
			ofMix[mix] = number
		}
		numbers[row] = number - 1
	}
	return numbers
}

func areFixed(keys []expr.Vector) bool {
	return !slices.ContainsFunc(keys, func(key expr.Vector) bool { return len(key.Values) != 1 })
}

func sameAsPrevious(keys []expr.Vector, row int) bool {
	for _, key := range keys {
		if key.At(row) != key.At(row-1) {
			return false
		}
	}
	return true
}

// Rows calls emit with each group's keys and then its aggregates, in order of key if there is a direction for each.
func (t *Table) Rows(directions []value.Direction, emit func([]value.Value) error) error {
	order := make([]uint32, t.groups.Len())
	for group := range order {
		order[group] = uint32(group)
	}
	if directions != nil {
		slices.SortFunc(order, func(a, b uint32) int { return value.CompareRows(t.groups.At(a), t.groups.At(b), directions) })
	}
	row := make([]value.Value, len(t.keys)+len(t.aggregates))
	for _, group := range order {
		value.DecodeRow(row[:len(t.keys)], t.groups.At(group))
		for i, a := range t.aggregates {
			row[len(t.keys)+i] = a.result(group)
		}
		if err := emit(row); err != nil {
			return err
		}
	}
	return nil
}
