package kafka

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"

	"edgelog/store"
)

type partition struct {
	topic  string
	number int32
}

// A span is the offsets of one partition whose records are stored. It is that partition's position.
type span struct {
	First, Next int64
	// A topic that is deleted and made again uses the same offsets. These two tell its records apart:
	// the id where the broker gives one, and otherwise the time.
	TopicID [16]byte
	Newest  int64 // in Unix milliseconds
}

// add takes a record into the span, and reports whether it was there before.
func (s *span) add(r *kgo.Record, topicID [16]byte) (isStored bool) {
	stamp := r.Timestamp.UnixMilli()
	sameTopic := isSameTopic(topicID, s.TopicID)
	switch {
	case sameTopic && r.Offset < s.First:
		return false // the group was set back to before our time; keep the span for when it gets there
	case sameTopic && r.Offset < s.Next && stamp <= s.Newest:
		return true
	case !sameTopic || r.Offset < s.Next || s.Next == 0:
		*s = span{First: r.Offset}
	}
	s.Next, s.TopicID, s.Newest = r.Offset+1, topicID, max(s.Newest, stamp)
	return false
}

// A mark is a record's offset, and its partition's span once the record is stored.
type mark struct {
	of   *reading
	next kgo.EpochOffset
	span span
}

// A reading is the state of a partition for as long as it is assigned to us.
type reading struct {
	partition
	position string

	// Once the partition is begun, only the poller uses these.
	from    int64 // the offset at which it was begun; negative for wherever it starts
	span    span  // up to the last record polled
	hasSpan bool  // false until this gateway has a position in the partition

	staged, committed kgo.EpochOffset // under the ledger's lock
}

// A ledger knows which offsets are stored, and which the group has yet to be told of.
type ledger struct {
	prefix    string
	positions func(prefix string) map[string][]byte

	mu       sync.Mutex
	readings map[partition]*reading
}

func (l *ledger) reading(p partition) *reading {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.readings[p] == nil {
		r := &reading{partition: p, position: fmt.Sprintf("%s%s/%d", l.prefix, p.topic, p.number)}
		r.hasSpan = binary.Read(bytes.NewReader(l.positions(r.position)[r.position]), binary.LittleEndian, &r.span) == nil
		l.readings[p] = r
	}
	return l.readings[p]
}

// stage returns the positions of a batch, and the offsets to commit once it is on flash.
func (l *ledger) stage(marks []mark) (positions []store.Position, offsets map[*reading]kgo.EpochOffset) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i, m := range marks {
		if i+1 == len(marks) || marks[i+1].of != m.of {
			value, _ := binary.Append(nil, binary.LittleEndian, m.span) // it has a fixed size
			positions, m.of.staged = append(positions, store.Position{Name: m.of.position, Value: value}), m.next
		}
	}
	offsets = map[*reading]kgo.EpochOffset{}
	for _, r := range l.readings {
		if r.staged != r.committed {
			offsets[r] = r.staged
		}
	}
	return positions, offsets
}

// stillOurs returns offsets as the client takes them, less the partitions that have gone to others.
func (l *ledger) stillOurs(offsets map[*reading]kgo.EpochOffset) map[string]map[int32]kgo.EpochOffset {
	l.mu.Lock()
	defer l.mu.Unlock()
	ours := map[string]map[int32]kgo.EpochOffset{}
	for r, offset := range offsets {
		if l.readings[r.partition] != r {
			continue
		}
		if ours[r.topic] == nil {
			ours[r.topic] = map[int32]kgo.EpochOffset{}
		}
		ours[r.topic][r.number] = offset
	}
	return ours
}

func (l *ledger) committed(offsets map[*reading]kgo.EpochOffset) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for r, offset := range offsets {
		r.committed = offset
	}
}

func (l *ledger) release(partitions map[string][]int32) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for topic, numbers := range partitions {
		for _, number := range numbers {
			delete(l.readings, partition{topic, number})
		}
	}
}
