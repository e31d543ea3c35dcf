package explore

import (
	"math"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"edgelog/internal/storage/columnar"
	"edgelog/store/record"
)

const (
	// maxKindBytes holds some ten thousand kinds.
	maxKindBytes = 4 << 20
	kindOverhead = 250
	// These take about 3 MiB each, and hold 100,000 devices that each send 70 kinds.
	maxDevices, maxSenderWords = 200_000, 114_000
)

// A census is what the goroutines of a scan have counted.
type census struct {
	mutex   sync.Mutex
	kinds   map[string]*kind
	bytes   int
	leftOut int64 // records whose kind found no room

	devices        map[uint64]uint32 // numbers, by the hash of the id
	senders        map[uint64]uint64 // a sparse bitmap of kinds by devices
	devicesLeftOut bool
}

func newCensus() *census {
	return &census{kinds: map[string]*kind{}, devices: map[uint64]uint32{}, senders: map[uint64]uint64{}}
}

type kind struct {
	summary
	number  uint32
	devices int
	example Example
}

type summary struct {
	count  int64
	first  int64
	newest record.Place
	level  record.Level
}

// add reports whether the newest record is now the other's.
func (s *summary) add(other summary) (isNewer bool) {
	if isNewer = s.count == 0 || other.newest.Compare(s.newest) > 0; isNewer {
		s.newest = other.newest
	}
	if s.count == 0 || other.first < s.first {
		s.first = other.first
	}
	s.count, s.level = s.count+other.count, max(s.level, other.level)
	return isNewer
}

// A counter is one goroutine's part in a census.
type counter struct {
	*census
	masker
	groups  []patternGroup // the first is of the rows with no message
	groupOf []uint32       // for each row, its place in groups
	levels  []record.Level
	numbers []uint32 // of the block's devices
}

// A patternGroup is the rows of a block that have one pattern.
type patternGroup struct {
	summary
	pattern   columnar.Pattern
	newestRow uint32
	name      string
	example   Example // if the census needs it
	kind      *kind
}

// readKinds needs only the outlines of the messages, and none of their variables.
func (c *counter) readKinds(block *columnar.Block) {
	rows := block.Rows()
	c.groups, c.groupOf = append(c.groups[:0], patternGroup{}), slices.Grow(c.groupOf[:0], rows)[:rows]
	clear(c.groupOf)
	for column, end := block.WithRole(columnar.Msg); column < end; column++ {
		messages, first := block.Outline(column), uint32(len(c.groups))
		for i := range messages.Patterns() {
			c.groups = append(c.groups, patternGroup{pattern: messages.Pattern(i)})
		}
		for at, row := range messages.Rows() {
			c.groupOf[row] = first + messages.PatternNumbers()[messages.Values()[at]]
		}
	}
}

func (c *counter) nameOf(s *patternGroup) []byte {
	if s.pattern == (columnar.Pattern{}) || !s.pattern.IsScalar() {
		return nil
	}
	return c.kindOf(s.pattern)
}

func (c *counter) count(block *columnar.Block, _ string, rows []uint32) error {
	c.readKinds(block)
	devices, levels := block.Part(columnar.Device), block.Part(columnar.Level)
	times, heads, ranks := block.Vector(columnar.Time), block.Vector(columnar.Head), block.Vector(columnar.Rank)
	c.levels = levels.Levels(c.levels)
	for _, row := range rows {
		place := record.Place{Time: times[row], Head: uint32(heads[row]), Rank: uint32(ranks[row]), Origin: block.Origin()}
		if s := &c.groups[c.groupOf[row]]; s.add(summary{1, place.Time, place, c.levels[levels.Of[row]]}) {
			s.newestRow = row
		}
	}
	for i := range c.groups {
		if s := &c.groups[i]; s.count > 0 {
			s.name = string(c.nameOf(s))
		}
	}

	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.readExamples(block); block.Err() != nil {
		return nil
	}
	for i := range c.groups {
		if s := &c.groups[i]; s.count > 0 {
			s.kind = c.addGroup(s)
		}
	}
	c.addSenders(devices, rows)
	return nil
}

// readExamples writes out only the messages that are the newest of their kind so far.
func (c *counter) readExamples(block *columnar.Block) {
	for i := range c.groups {
		s := &c.groups[i]
		if k := c.kinds[s.name]; s.count == 0 || k == nil && c.bytes > maxKindBytes || k != nil && k.newest.Compare(s.newest) > 0 {
			continue
		}
		text := block.AppendPart(nil, s.newestRow, columnar.Msg)
		s.example = Example{string(block.Part(columnar.Device).Text(s.newestRow)), string(text[:min(len(text), maxTextBytes)])}
	}
}

func (c *census) addGroup(s *patternGroup) *kind {
	k := c.kinds[s.name]
	if k == nil && c.bytes > maxKindBytes {
		c.leftOut += s.count
		return nil
	} else if k == nil {
		k = &kind{number: uint32(len(c.kinds))}
		c.kinds[s.name], c.bytes = k, c.bytes+kindOverhead+len(s.name)+len(s.example.Device)+len(s.example.Msg)
	}
	if k.add(s.summary) {
		k.example = s.example
	}
	return k
}

func (c *counter) addSenders(devices *columnar.Part, rows []uint32) {
	const unnumbered = math.MaxUint32
	c.numbers = c.numbers[:0]
	for range devices.Texts {
		c.numbers = append(c.numbers, unnumbered)
	}
	for _, row := range rows {
		k, number := c.groups[c.groupOf[row]].kind, &c.numbers[devices.Of[row]]
		if *number == unnumbered {
			*number = c.numberOf(devices.Text(row))
		}
		if k != nil {
			c.addSender(k, *number)
		}
	}
}

// numberOf gives all the devices that find no room one number.
func (c *census) numberOf(device []byte) uint32 {
	hash := xxh3.Hash(device)
	number, known := c.devices[hash]
	if known {
		return number
	}
	if number = uint32(len(c.devices)); number < maxDevices {
		c.devices[hash] = number
	} else {
		c.devicesLeftOut = true
	}
	return number
}

func (c *census) addSender(k *kind, device uint32) {
	at, bit := uint64(k.number)<<32|uint64(device/64), uint64(1)<<(device%64)
	switch word := c.senders[at]; {
	case word&bit != 0:
	case word == 0 && len(c.senders) >= maxSenderWords && k.devices > 0:
		c.devicesLeftOut = true
	default:
		c.senders[at] = word | bit
		k.devices++
	}
}
