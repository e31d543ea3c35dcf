package fleet

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"edgelog/cold"
	"edgelog/internal/bug"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/rules"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
	"edgelog/internal/text/clip"
	"edgelog/store/record"
)

// These bound the hub's memory for one reply, whatever a gateway sends.
const (
	maxReplyBlocks  = 32 << 10
	maxReplyObjects = 128 << 10 // 14 years of hourly ones
	maxReplyGaps    = 5
	maxReplyTiers   = 16
	maxReplyStreams = 256
	maxNameBytes    = 1 << 10
	maxGapBytes     = 500
)

// A reply is what a gateway has sent for one request, or for one delivery of a tail. Close it after use.
type reply struct {
	gateway string
	contents
	spool       *spool
	deviceNotes []segment.Extent // in the spool
	streams     []string
	tiers       []manifest.Object
	run         string
	unclaimed   []reader.Listed
	listingErr  error // so objects may be missing
	ending
}

// contents are records, or where to find them.
type contents struct {
	objects []reader.Listed
	blocks  []sentBlock
}

func (r *reply) close() {
	if r.spool != nil {
		r.spool.close()
	}
}

// A receiver reads replies, and checks all that is in them.
type receiver struct {
	*Fleet
	gateway string
	bucket  string
	shape   uint64
	offered map[partKey]*part // to the gateway, as cached
	from    *bufio.Reader

	reply *reply
	label blockLabel
	part  partStart
}

// A partStart says how much of the reply came before the part that is being read. Its key is 0 outside one.
type partStart struct {
	key             partKey
	objects, blocks int
}

// receive reads up to the next ending.
func (c *receiver) receive(ctx context.Context) (_ *reply, err error) {
	r := &reply{gateway: c.gateway, spool: &spool{folder: &c.spools}}
	c.reply, c.label, c.part = r, blockLabel{}, partStart{}
	for hasEnded := false; !hasEnded && err == nil; {
		hasEnded, err = c.receiveFrame(ctx)
	}
	if err == nil && r.Error != "" {
		err = fmt.Errorf("it failed: %s", clip.Text(r.Error, maxGapBytes))
	}
	if err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (c *receiver) receiveFrame(ctx context.Context) (hasEnded bool, err error) {
	tag, length, err := readFrameStart(c.from)
	if err != nil {
		return false, err
	}
	// Every frame counts against the spool's bounds, and takes no memory while it arrives.
	at := segment.Extent{Offset: c.reply.spool.size, Length: length}
	if _, err := io.CopyN(c.reply.spool, c.from, length); err != nil {
		return false, err
	}
	if err := c.decoders.Acquire(ctx, 1); err != nil {
		return false, err
	}
	defer c.decoders.Release(1)
	defer bug.Catch(&err)
	payload, err := c.reply.spool.read(at.Offset, at.Length)
	switch {
	case err != nil:
	case tag == blockTag:
		err = c.takeBlock(payload, at)
	case tag == noteTag:
		hasEnded, err = c.takeNote(payload, at)
	}
	if err == nil && (len(c.reply.blocks)+len(c.reply.deviceNotes) > maxReplyBlocks || len(c.reply.objects) > maxReplyObjects) {
		err = scan.Errorf(scan.Truncated, "it has too many blocks or objects for one answer: narrow the query")
	}
	return hasEnded, err
}

func (c *receiver) takeBlock(data []byte, at segment.Extent) error {
	if c.label.Stream == "" {
		return errors.New("it sent a block of no stream")
	}
	found, err := block.Inspect(data)
	if err != nil {
		return fmt.Errorf("it sent a block that cannot be read: %w", err)
	}
	c.reply.blocks = append(c.reply.blocks, sentBlock{found, string(c.label.Stream), originOf(c.gateway, c.label.Origin), c.reply.spool, at})
	return nil
}

func (c *receiver) takeNote(packed []byte, at segment.Extent) (hasEnded bool, err error) {
	r := c.reply
	n, err := parseNote(packed)
	if err != nil {
		return false, fmt.Errorf("it sent a note that cannot be read: %w", err)
	}
	if n.Streams != nil {
		r.streams = slices.Clone(slices.DeleteFunc(n.Streams[:min(len(n.Streams), maxReplyStreams)], isNoStream))
	}
	r.run = cmp.Or(r.run, clip.Text(n.Run, maxNameBytes))
	if n.Tiers != nil {
		r.tiers = slices.Clone(n.Tiers[:min(len(n.Tiers), maxReplyTiers)])
	}
	if n.Blocks != nil {
		if c.label = *n.Blocks; isNoStream(string(c.label.Stream)) {
			return false, errors.New("it named a stream that cannot be one")
		}
	}
	if len(n.Devices) > 0 {
		r.deviceNotes = append(r.deviceNotes, at)
	}
	for _, o := range n.Objects {
		listed, ok := cold.ReadName(manifest.Object{Tier: c.bucket, Name: o.Name, Size: o.Size, Index: o.Index, Encrypted: o.Encrypted})
		if !ok || listed.Gateway != c.gateway || c.bucket == "" || len(o.Name) > maxNameBytes || o.Index < 0 || o.Index > o.Size {
			return false, errors.New("it named an object that is not its own")
		}
		listed.Gateway, listed.Origin = c.gateway, originOf(c.gateway, o.Origin)
		r.objects = append(r.objects, listed)
	}
	if err := c.takePart(&n); err != nil || n.End == nil {
		return false, err
	}
	r.ending = *n.End
	if r.Gaps = gapsOf(c.gateway, r.Gaps); r.Next != nil {
		r.Next.Origin = originOf(c.gateway, r.Next.Origin)
	}
	if len(r.Bookmark) > maxNameBytes {
		return false, errors.New("it sent a bookmark that cannot be one")
	}
	return true, nil
}

func isNoStream(name string) bool {
	return len(name) > maxNameBytes || rules.CheckStreamName(name) != nil
}

func (c *receiver) takePart(n *note) error {
	r := c.reply
	switch {
	case n.CachedPart != 0:
		cached := c.offered[n.CachedPart]
		if cached == nil {
			return errors.New("it named a part that the hub has not kept")
		}
		c.parts.put(c.gateway, cached)
		r.objects, r.blocks, c.part = append(r.objects, cached.objects...), append(r.blocks, cached.blocks...), partStart{}
	case n.BeginPart != 0:
		c.part = partStart{n.BeginPart, len(r.objects), len(r.blocks)}
	case n.EndPart && c.part.key != 0:
		c.parts.keep(c.gateway, c.part.key, c.shape, contents{r.objects[c.part.objects:], r.blocks[c.part.blocks:]})
		c.part = partStart{}
	}
	return nil
}

// gapsOf keeps the first few gaps that a gateway reports, bounds their contents, and labels them with its name.
func gapsOf(gateway string, reported []scan.Gap) (gaps []scan.Gap) {
	for _, gap := range reported[:min(len(reported), maxReplyGaps)] {
		if len(gap.Cause) > maxGapBytes || len(gap.Stream) > maxNameBytes || gap.Oldest.Year() < 1678 || gap.Newest.Year() < 1678 {
			gap = scan.Gap{Cause: scan.Cause(clip.Text(string(gap.Cause), maxGapBytes)), Detail: gap.Detail}
		}
		gap.Gateway, gap.Devices, gap.Detail = gateway, nil, "gateway "+gateway+": "+clip.Text(gap.Detail, maxGapBytes)
		gaps = append(gaps, gap)
	}
	return gaps
}

// isPast reports whether a place comes after another in a query's order.
func isPast(q *scan.Query, place, other record.Place) bool {
	if q.Forward {
		return place.Compare(other) > 0
	}
	return place.Compare(other) < 0
}
