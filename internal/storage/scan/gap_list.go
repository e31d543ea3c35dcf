package scan

import (
	"slices"
	"sync"
	"time"
)

// maxSeparateGaps bounds the gaps that one query lists separately. The rest are summed up by cause.
const maxSeparateGaps = 20

// A gapList collects the gaps of one query, from any of its goroutines.
type gapList struct {
	mutex sync.Mutex
	all   []Gap
}

// addSource reports a whole source as unread.
func (l *gapList) addSource(s *Source, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.add(newGap(s, s.Records, s.Oldest, s.Newest, err))
}

// addBlock reports one block as unread, unless that was done before.
func (l *gapList) addBlock(t *task, number int, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if t.lost.Has(number) {
		return
	}
	t.lost.Set(number)
	entry := &t.entries[number]
	gap := newGap(t.Source, int64(entry.Rows), entry.Oldest, entry.Newest, err)
	gap.Exact, gap.Devices = !entry.IsHole(), new(DeviceRange)
	gap.Devices.First, gap.Devices.Last, gap.Devices.OpenEnded = entry.Devices()
	l.add(gap)
}

func newGap(s *Source, records, oldest, newest int64, err error) Gap {
	return Gap{
		Cause: CauseOf(err), Detail: err.Error(), Gateway: s.Gateway, Stream: s.Stream,
		Records: records, Oldest: time.Unix(0, oldest).UTC(), Newest: time.Unix(0, newest).UTC(),
	}
}

// add joins sources that failed for one reason, such as all those of a tier, into one gap.
func (l *gapList) add(added Gap) {
	if len(l.all) >= maxSeparateGaps {
		added.Detail, added.Devices, added.Exact = "more failures like these", nil, false
	}
	at := slices.IndexFunc(l.all, func(known Gap) bool {
		return known.Cause == added.Cause && known.Detail == added.Detail && known.Devices == nil && added.Devices == nil
	})
	if at < 0 {
		l.all = append(l.all, added)
		return
	}
	l.all[at].widen(added)
}

// widen makes the gap cover another too.
func (g *Gap) widen(other Gap) {
	if g.Records == 0 || other.Records == 0 { // one count is unknown, so the sum is too
		g.Records = 0
	} else {
		g.Records += other.Records
	}
	if other.Oldest.Before(g.Oldest) {
		g.Oldest = other.Oldest
	}
	if other.Newest.After(g.Newest) {
		g.Newest = other.Newest
	}
	if g.Gateway != other.Gateway {
		g.Gateway = ""
	}
	if g.Stream != other.Stream {
		g.Stream = ""
	}
}

func (l *gapList) list() []Gap { return slices.Clone(l.all) }
