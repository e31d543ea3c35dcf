package head

import (
	"context"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
)

// Source lets a scan read the part.
func (p *Part) Source() scan.Source {
	return scan.Source{Stream: p.Stream, Records: p.Records, Oldest: p.Oldest, Newest: p.Newest, Opener: p}
}

func (p *Part) Open(context.Context) (scan.Blocks, error) { return p, nil }
func (p *Part) Entries() ([]segment.Entry, bool)          { return p.Index, false }
func (p *Part) Summary() *segment.Summary                 { return nil }
func (p *Part) Prefetch([]int, bool) error                { return nil }
func (p *Part) MayDownload(int) bool                      { return false }
func (p *Part) Block(number int) (*block.Block, error)    { return p.Blocks[number], nil }
func (p *Part) Failed(int, error) bool                    { return false }
func (p *Part) Close()                                    {}
