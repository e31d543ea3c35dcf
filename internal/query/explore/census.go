package explore

import (
	"math"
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
	namer         namer
	groups        []group  // one for each of the namer's names
	deviceNumbers []uint32 // of the block's devices
}

// A group is the rows of a block that are of one kind.
type group struct {
	summary
	newestRow uint32
	name      string
	example   Example // if the census needs it
	kind      *kind
}

func (c *counter) count(block *columnar.Block, _ string, rows []uint32) error {
	c.namer.nameRows(block, rows)
	c.groups = c.groups[:0]
	for _, name := range c.namer.names {
		c.groups = append(c.groups, group{name: name})
	}
	devices := block.Part(columnar.Device)
	times, heads, ranks := block.Vector(columnar.Time), block.Vector(columnar.Head), block.Vector(columnar.Rank)
	for _, row := range rows {
		place := record.Place{Time: times[row], Head: uint32(heads[row]), Rank: uint32(ranks[row]), Origin: block.Origin()}
		if s := &c.groups[c.namer.kindOf[row]]; s.add(summary{1, place.Time, place, c.namer.levelOf[row]}) {
			s.newestRow = row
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
		s.example = Example{Device: string(block.Part(columnar.Device).Text(s.newestRow)), Msg: string(text[:min(len(text), maxTextBytes)])}
		if len(text) == 0 {
			text = block.AppendFields(nil, s.newestRow)
			s.example.Fields = string(text[:min(len(text), maxTextBytes)])
		}
	}
}

func (c *census) addGroup(s *group) *kind {
	k := c.kinds[s.name]
	if k == nil && c.bytes > maxKindBytes {
		c.leftOut += s.count
		return nil
	} else if k == nil {
		k = &kind{number: uint32(len(c.kinds))}
		c.kinds[s.name], c.bytes = k, c.bytes+kindOverhead+len(s.name)+len(s.example.Device)+len(s.example.Msg)+len(s.example.Fields)
	}
	if k.add(s.summary) {
		k.example = s.example
	}
	return k
}

func (c *counter) addSenders(devices *columnar.Part, rows []uint32) {
	const unnumbered = math.MaxUint32
	c.deviceNumbers = c.deviceNumbers[:0]
	for range devices.Texts {
		c.deviceNumbers = append(c.deviceNumbers, unnumbered)
	}
	for _, row := range rows {
		k, number := c.groups[c.namer.kindOf[row]].kind, &c.deviceNumbers[devices.Of[row]]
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
