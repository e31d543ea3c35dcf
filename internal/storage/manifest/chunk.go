package manifest

import (
	"cmp"
	"encoding/binary"
	"slices"
	"time"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/retention"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
)

// chunkEntries bounds what one more upload rewrites. Five years of hourly objects make 340 chunks.
const chunkEntries = 128

// The pieces of a chunk's value.
const (
	entriesPiece = iota
	makeupsPiece // which only a report of usage needs, so it is not kept in memory
)

// The flags of an entry's object.
const (
	borrowedFlag = 1 << iota
	encryptedFlag
)

// A Chunk holds the entries of some segments of one stream that are only cold. They stay compressed,
// and its fields sum them up, so that most callers can pass over most chunks. It never changes.
type Chunk struct {
	Stream         string
	Records        int64
	ObjectBytes    int64
	Oldest, Newest int64  // record times
	Head           uint32 // the newest
	Borrowed       int    // segments
	Encrypted      int    // segments
	Uncounted      int64  // records whose devices are in no directory

	// FirstArrival is the earliest of a segment that is not Borrowed, or retention.Never.
	FirstArrival time.Duration
	lastArrival  time.Duration

	ids           []segment.ID
	tiers         []string
	directoryKeys []string
	filters       []valueID // the most recently entered last

	value  valueID
	packed []byte
}

func newChunk(value valueID, packed []byte, segments []*Segment) *Chunk {
	first := segments[0]
	c := &Chunk{value: value, packed: packed, Stream: first.Stream, Oldest: first.Oldest, Newest: first.Newest,
		FirstArrival: retention.Never, ids: make([]segment.ID, len(segments))}
	for i, seg := range segments {
		c.ids[i], c.Records, c.ObjectBytes = seg.ID, c.Records+seg.Records, c.ObjectBytes+seg.Object.Size
		c.Oldest, c.Newest = min(c.Oldest, seg.Oldest), max(c.Newest, seg.Newest)
		c.Head, c.lastArrival = max(c.Head, seg.Head), max(c.lastArrival, seg.Arrived)
		c.tiers, c.directoryKeys, c.filters = moveToEnd(c.tiers, seg.Object.Tier), moveToEnd(c.directoryKeys, seg.DirectoryKey), moveToEnd(c.filters, seg.filter)
		if seg.Object.Borrowed {
			c.Borrowed++
		} else {
			c.FirstArrival = min(c.FirstArrival, seg.Arrived)
		}
		if seg.Object.Encrypted {
			c.Encrypted++
		}
		if seg.DirectoryKey == "" {
			c.Uncounted += seg.Records
		}
	}
	return c
}

// moveToEnd puts an item at the end of a list that has each once, and none that is zero.
func moveToEnd[T comparable](list []T, item T) []T {
	var zero T
	if item == zero {
		return list
	}
	return append(slices.DeleteFunc(list, func(known T) bool { return known == item }), item)
}

// Len counts the segments.
func (c *Chunk) Len() int { return len(c.ids) }

// Source is what a scan needs in order to rule out all the segments.
func (c *Chunk) Source() scan.Source {
	return scan.Source{Stream: c.Stream, Records: c.Records, Oldest: c.Oldest, Newest: c.Newest}
}

// Segments decodes the entries, which have no Makeup.
func (c *Chunk) Segments() []*Segment {
	segments, err := unpackEntries(c.packed)
	if err != nil {
		panic(err) // they were decoded when the chunk was loaded, or encoded by this process
	}
	return segments
}

// Segment decodes the entry at one place among Segments.
func (c *Chunk) Segment(number int) *Segment { return c.Segments()[number] }

func packEntries(packer *pack.Packer, segments []*Segment) []byte {
	b, previous := pack.AppendCount(nil, len(segments)), new(Segment)
	for _, s := range segments {
		o, flags := s.Object, int64(0)
		if o.Borrowed {
			flags |= borrowedFlag
		}
		if o.Encrypted {
			flags |= encryptedFlag
		}
		b = binary.AppendUvarint(b, uint64(s.ID))
		for _, n := range [...]int64{s.Records, s.Devices, s.Bytes, s.Oldest - previous.Newest, s.Newest - s.Oldest, int64(s.Head) - int64(previous.Head),
			int64(s.Arrived - previous.Arrived), int64(s.Origin), int64(s.filter), o.Size - s.Bytes, o.Index, flags} {
			b = binary.AppendVarint(b, n)
		}
		for _, text := range [...]string{s.Stream, s.Prefix, s.DirectoryKey, o.Tier, o.Disk, o.Name} {
			b = pack.AppendBytes(b, text)
		}
		for _, ids := range [...][]segment.ID{s.Replaces, s.Formerly} {
			b = pack.AppendCount(b, len(ids))
			for _, id := range ids {
				b = binary.AppendUvarint(b, uint64(id))
			}
		}
		previous = s
	}
	return slices.Clone(packer.AppendText(nil, b)) // with no spare capacity, since it is kept
}

func unpackEntries(packed []byte) ([]*Segment, error) {
	data, err := pack.Unpack(nil, packed)
	if err != nil {
		return nil, err
	}
	r := pack.NewReader(data)
	text := func(likely string) string { // which most entries then share
		if read := r.Bytes(); string(read) != likely {
			return string(read)
		}
		return likely
	}
	segments, previous := make([]*Segment, r.Count(chunkEntries)), &Segment{Object: new(Object)}
	for i := range segments {
		o := new(Object)
		s := &Segment{Object: o}
		s.ID, s.Records, s.Devices, s.Bytes = segment.ID(r.Uint()), r.Int(), r.Int(), r.Int()
		s.Oldest = previous.Newest + r.Int()
		s.Newest = s.Oldest + r.Int()
		s.Head, s.Arrived = previous.Head+uint32(r.Int()), previous.Arrived+time.Duration(r.Int())
		s.Origin, s.filter = uint64(r.Int()), valueID(r.Int())
		o.Size, o.Index = s.Bytes+r.Int(), r.Int()
		flags := r.Int()
		o.Borrowed, o.Encrypted = flags&borrowedFlag != 0, flags&encryptedFlag != 0
		s.Stream, s.Prefix, s.DirectoryKey = text(previous.Stream), text(previous.Prefix), text(previous.DirectoryKey)
		o.Tier, o.Disk, o.Name = text(previous.Object.Tier), text(previous.Object.Disk), text("")
		for _, ids := range [...]*[]segment.ID{&s.Replaces, &s.Formerly} {
			for range r.Count(r.Len()) {
				*ids = append(*ids, segment.ID(r.Uint()))
			}
		}
		segments[i], previous = s, s
	}
	if len(segments) == 0 {
		r.Fail()
	}
	return segments, r.Err()
}

func packMakeups(packer *pack.Packer, segments []*Segment) []byte {
	var b []byte
	for _, seg := range segments {
		b = pack.AppendBytes(b, seg.Makeup)
	}
	return packer.AppendText(nil, b)
}

// withMakeups is Chunk.Segments with the Makeup of each. If those cannot be read, it returns the entries too.
func (c *catalog) withMakeups(chunk *Chunk) ([]*Segment, error) {
	segments := chunk.Segments()
	data, err := c.get(pieceID{chunk.value, makeupsPiece})
	if err == nil {
		data, err = pack.Unpack(nil, data)
	}
	r := pack.NewReader(data)
	for _, seg := range segments {
		seg.Makeup = r.Bytes()
	}
	return segments, cmp.Or(err, r.Err())
}

func (c *catalog) putChunk(packer *pack.Packer, segments []*Segment) *Chunk {
	chunk := newChunk(c.newValue(), packEntries(packer, segments), segments)
	c.put(pieceID{chunk.value, entriesPiece}, chunk.packed)
	c.put(pieceID{chunk.value, makeupsPiece}, packMakeups(packer, segments))
	return chunk
}
