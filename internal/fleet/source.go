package fleet

import (
	"context"
	"io"

	"github.com/zeebo/xxh3"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
)

// originOf turns a gateway's record.Place.Origin into the fleet's, by putting a hash of its name in the low bits. Records keep their
// order there. It does not depend on where they are read from, so a cursor stays valid while they are uploaded.
func originOf(gateway string, own uint64) uint64 {
	const nameBits = 1<<44 - 1
	return own&^nameBits | xxh3.HashString(gateway)&nameBits | 1<<43 // never 0, which is the hub's own
}

// A sentBlock is one that a gateway has sent, and that has passed inspection.
type sentBlock struct {
	block.Findings
	stream string
	origin uint64
	from   io.ReaderAt
	segment.Extent
}

// sentStream is one gateway's blocks of one stream. It implements scan.Opener and scan.Blocks.
type sentStream struct {
	gateway string
	blocks  []*sentBlock
	entries []segment.Entry
}

// sources lets a scan read the reply's blocks.
func (r *reply) sources() (sources []scan.Source) {
	numbers := map[string]int{}
	for i := range r.blocks {
		b := &r.blocks[i]
		number, isKnown := numbers[b.stream]
		if !isKnown {
			number, numbers[b.stream] = len(sources), len(sources)
			sources = append(sources, scan.Source{Stream: b.stream, Gateway: r.gateway, Oldest: b.Oldest, Newest: b.Newest, Opener: &sentStream{gateway: r.gateway}})
		}
		source := &sources[number]
		source.Records, source.Oldest, source.Newest = source.Records+int64(b.Rows), min(source.Oldest, b.Oldest), max(source.Newest, b.Newest)
		s := source.Opener.(*sentStream)
		s.blocks, s.entries = append(s.blocks, b), append(s.entries, segment.Entry{Extent: b.Extent, Rows: b.Rows, Oldest: b.Oldest, Newest: b.Newest})
	}
	return sources
}

func (s *sentStream) Block(number int) (*block.Block, error) {
	sent := s.blocks[number]
	b, err := block.Open(sent.from, sent.Offset, sent.Length)
	if err != nil {
		return nil, err
	}
	b.Weight = sent.Weight
	b.SetOrigin(sent.origin)
	return b, b.SetGateway(s.gateway)
}

func (s *sentStream) Open(context.Context) (scan.Blocks, error) { return s, nil }
func (s *sentStream) Entries() ([]segment.Entry, bool)          { return s.entries, false }
func (s *sentStream) Summary() *segment.Summary                 { return nil }
func (s *sentStream) Prefetch([]int, bool) error                { return nil }
func (s *sentStream) MayDownload(int) bool                      { return false }
func (s *sentStream) Failed(int, error) bool                    { return false }
func (s *sentStream) Close()                                    {}
