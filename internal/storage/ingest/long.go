package ingest

import (
	"slices"

	"edgelog/internal/storage/head"
	"edgelog/internal/storage/scan"
	"edgelog/store/strain"
)

// longBytes is more than any batch has, unless one of its records is long. Parsing or sealing such a
// record holds it about eight times over.
const longBytes = MaxBatchBytes * 3 / 2

func (b *Batch) size() int {
	size := len(b.Lines)
	for i := range b.Messages {
		size += len(b.Messages[i].Body)
		for _, label := range b.Messages[i].Labels {
			size += len(label.Value)
		}
	}
	return size
}

// awaitMemory delays a batch while there may not be memory for it. Call end once it is stored.
func (c *call) awaitMemory(b *Batch) (end func(), err error) {
	if c.in.isLong(b) {
		return c.takeLongTurn()
	}
	if c.in.folder.Heads.Len() > 1 && c.in.shouldThrottleWrites() {
		err = c.awaitSeal(false)
	}
	return func() {}, err
}

// isLong also holds for a large batch if the heads' records are long or, while a query runs, bulky.
func (in *Ingester) isLong(b *Batch) bool {
	size := b.size()
	if size > longBytes || size < MaxBatchBytes/2 {
		return size > longBytes
	}
	bulky := int64(scan.LongRowBytes)
	if in.folder.Scans.Running() > 0 {
		bulky = scan.BulkyBytes
	}
	return slices.ContainsFunc(in.folder.Heads.Snapshot().Parts, func(p head.Part) bool { return p.Bytes/p.Records >= bulky })
}

// takeLongTurn lets one long batch at a time be parsed, and only once no head is being sealed. It keeps
// heads small, since they fill so fast that a query outlasts several, and each keeps the one that it began with.
func (c *call) takeLongTurn() (end func(), err error) {
	if err := c.wait(c.in.longTurn); err != nil {
		return nil, err
	}
	if err := c.awaitSeal(true); err != nil {
		c.in.longTurn <- struct{}{}
		return nil, err
	}
	c.in.folder.Scans.ExpectLong()
	leave := strain.Alone()
	return func() {
		leave()
		c.in.longTurn <- struct{}{}
	}, nil
}

func (c *call) awaitSeal(early bool) error {
	ctx, cancel := c.patient()
	defer cancel()
	return c.in.folder.Commits.AwaitSeal(ctx, early)
}

// shouldThrottleWrites reports memory pressure. Moderate pressure counts only while several queries run.
func (in *Ingester) shouldThrottleWrites() bool {
	return strain.Severe() || in.folder.Scans.Running() > 1 && strain.High()
}
