// Package head holds the records that are in a write-ahead log but not yet in segments, so that queries
// see them at once. A head is what other databases call a memtable. It does no I/O.
package head

import (
	"log/slog"
	"slices"
	"sync"
	"time"

	"edgelog/internal/memory"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/hashset"
	"edgelog/internal/storage/segment"
	"edgelog/internal/wake"
)

// A List has the heads, oldest first. The last takes records, and the others wait to be sealed.
//
// It has one writer, which calls Start, Remove and the methods of a Head. Any number may read beside it.
type List struct {
	log     *slog.Logger
	memory  *memory.Accountant
	changed wake.Signal

	// The writer's scratch space.
	frame    block.Frame
	gatherer block.Gatherer

	mutex sync.Mutex // guards what follows, and all that readers see of each head; held only to copy or swap
	heads []*Head
	next  chan struct{} // closed at the next change; nil while nobody waits for one
}

// NewList makes a list with no head yet.
func NewList(accountant *memory.Accountant, log *slog.Logger) *List {
	return &List{log: log, memory: accountant, changed: wake.NewSignal()}
}

// Changed receives after a head takes its first record of a stream, and after one is removed. It is for one listener.
func (l *List) Changed() <-chan struct{} { return l.changed }

// NextChange is closed when a head next takes records or is removed. It is for any number of listeners.
func (l *List) NextChange() <-chan struct{} {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.next == nil {
		l.next = make(chan struct{})
	}
	return l.next
}

func (l *List) announceLocked() {
	if l.next != nil {
		close(l.next)
		l.next = nil
	}
}

// Start adds an empty head. The one before it takes no more records.
func (l *List) Start(serial uint32) *Head {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	h := &Head{list: l, serial: serial, claim: l.memory.Claim(memory.Head), readers: &readers{claim: l.memory.Claim(memory.Snapshot)}}
	if len(l.heads) > 0 {
		previous := l.heads[len(l.heads)-1]
		h.times = previous.times.Successor()
		previous.times = hashset.Lazy{}
	}
	l.heads = append(l.heads, h)
	return h
}

// Remove takes out a head whose records are in segments.
func (l *List) Remove(h *Head) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.heads = slices.DeleteFunc(l.heads, func(other *Head) bool { return other == h })
	if h.readers.count > 0 {
		h.readers.claim.Set(int64(h.bytes))
	}
	h.claim.Release()
	l.changed.Notify()
	l.announceLocked()
}

// A Snapshot is the heads at one moment.
type Snapshot struct {
	Serials []uint32 // of the heads, oldest first; never empty
	Parts   []Part   // by head, and within one in the order in which its streams began
}

// A Part is the records of one stream in one head, at one moment. It implements scan.Opener and scan.Blocks.
type Part struct {
	Head           uint32
	Stream         string
	Blocks         []*block.Block
	Index          []segment.Entry // describes Blocks
	Records, Bytes int64
	Oldest, Newest int64
	Since          Arrival // of the head's first record

	runs []run // place its rows in the head's order of arrival
}

// An Arrival is a moment on both clocks.
type Arrival struct {
	Wall    time.Time
	Running time.Duration
}

// Snapshot costs only a copy of each Part, since their slices are never changed in place.
func (l *List) Snapshot() (s Snapshot) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, h := range l.heads {
		s.Serials, s.Parts = append(s.Serials, h.serial), h.appendParts(s.Parts)
	}
	return s
}

// After leaves out the heads up to a serial number. A seal puts a head's records in the manifest
// just before it removes the head, and a reader must not see them in both.
func (s Snapshot) After(sealed uint32) Snapshot {
	s.Serials = slices.DeleteFunc(s.Serials, func(serial uint32) bool { return serial <= sealed })
	s.Parts = slices.DeleteFunc(s.Parts, func(p Part) bool { return p.Head <= sealed })
	return s
}

// Records counts those of all the parts.
func (s Snapshot) Records() (records int64) {
	for i := range s.Parts {
		records += s.Parts[i].Records
	}
	return records
}
