package mqtt

import (
	"encoding/binary"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"edgelog/store"
)

// A mark stands for one message. One with no id came at QoS 0, and needs no acknowledgement.
type mark struct {
	id          uint16
	redelivered bool
	print       uint64
	births      []store.Position // what the message changed, if it is Sparkplug's
}

func markOf(m message) mark {
	if m.id == 0 {
		return mark{}
	}
	return mark{id: m.id, redelivered: m.redelivered, print: xxh3.HashSeed(m.payload, xxh3.HashSeed(m.topic, uint64(m.id)))}
}

// A ledger follows one connection's messages until the broker has their acknowledgements.
//
// Each batch is stored with a position, its page, that holds the fingerprints of its messages. After a
// crash or a lost connection the broker sends again what it did not see acknowledged, flagged and under
// the same packet ids, and the pages say which of those are stored. A page goes, along with a later
// batch, once the broker has answered a ping that followed its acknowledgements.
type ledger struct {
	prefix string
	stored map[uint64]struct{} // the fingerprints of earlier connections; only the reader uses it

	mu     sync.Mutex
	window window
	next   uint64     // the number of the next page
	staged []page     // written or being written
	pings  [][]string // for each unanswered ping, the pages acknowledged before it
	spent  []string   // pages to forget
	old    []string   // pages of earlier connections
}

type page struct {
	number uint64
	ids    []uint16
}

func newLedger(prefix string, pages map[string][]byte, w window, resumed bool) *ledger {
	l := &ledger{prefix: prefix, stored: map[uint64]struct{}{}, window: w}
	for name, prints := range pages {
		number, _ := strconv.ParseUint(name[len(prefix):], 10, 64)
		l.next, l.old = max(l.next, number+1), append(l.old, name)
		for ; resumed && len(prints) >= 8; prints = prints[8:] {
			l.stored[binary.LittleEndian.Uint64(prints)] = struct{}{}
		}
	}
	return l
}

// An urgency says when a message must be synced, so that the broker goes on sending. The zero value leaves it to the usual sync.
type urgency struct {
	now        bool
	probeDelay time.Duration // if not 0, call probe after this much silence
}

// received reports whether a message is already stored, and when to sync it.
func (l *ledger) received(m mark) (isStored bool, u urgency) {
	if m.id == 0 {
		return false, urgency{}
	}
	if _, isStored = l.stored[m.print]; isStored {
		delete(l.stored, m.print)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	u.now = l.window.received(time.Now())
	u.probeDelay = l.window.probeDelay()
	return isStored && m.redelivered, u
}

// probe reports whether to sync after a silence.
func (l *ledger) probe() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.window.probe()
}

// stage returns the positions of a batch, and the number of the first page after it.
func (l *ledger) stage(marks []mark) (positions []store.Position, end uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var ids []uint16
	var prints []byte
	for _, m := range marks {
		if m.id == 0 {
			continue
		}
		ids, prints = append(ids, m.id), binary.LittleEndian.AppendUint64(prints, m.print)
		if !m.redelivered && l.old != nil { // the redeliveries come first, so they are over
			l.spent, l.old = append(l.spent, l.old...), nil
		}
	}
	if len(ids) == 0 {
		return nil, l.next
	}
	for _, name := range l.spent {
		positions = append(positions, store.Position{Name: name})
	}
	positions = append(positions, store.Position{Name: l.pageName(l.next), Value: prints})
	l.staged, l.spent, l.next = append(l.staged, page{l.next, ids}), nil, l.next+1
	return positions, l.next
}

func (l *ledger) pageName(number uint64) string { return l.prefix + strconv.FormatUint(number, 10) }

// acks returns the packets that acknowledge the pages before end, if there are any, and then ping.
func (l *ledger) acks(end uint64) (packets []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var names []string
	count := 0
	for _, p := range l.staged {
		if p.number >= end {
			break
		}
		for _, id := range p.ids {
			packets = appendAck(packets, id)
		}
		names, count = append(names, l.pageName(p.number)), count+len(p.ids)
	}
	if count == 0 {
		return nil
	}
	l.staged, l.pings = slices.Delete(l.staged, 0, len(names)), append(l.pings, names)
	l.window.acked(count, time.Now())
	return appendPing(packets)
}

// ping returns a packet that only keeps the connection alive.
func (l *ledger) ping() []byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.pings = append(l.pings, nil)
	return appendPing(nil)
}

// answered takes the answer to the oldest ping.
func (l *ledger) answered() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.pings) > 0 {
		l.spent, l.pings = append(l.spent, l.pings[0]...), l.pings[1:]
	}
	l.window.answered()
}
