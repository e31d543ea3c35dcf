package store

import (
	"slices"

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

// isLong also holds for a large batch if the heads' records are long or, while a query runs, bulky.
func (s *Store) isLong(b *Batch) bool {
	size := b.size()
	if size > longBytes || size < MaxBatchBytes/2 {
		return size > longBytes
	}
	bulky := scan.LongRowBytes
	if s.queries.Load() > 0 {
		bulky = scan.BulkyBytes
	}
	s.view.Lock()
	defer s.view.Unlock()
	return slices.ContainsFunc(s.heads, func(h *head) bool { return h.rows > 0 && h.bytes/h.rows >= bulky })
}

// takeLongTurn lets one long batch at a time be parsed, and only once no head is being sealed.
func (c *writeCall) takeLongTurn() (end func(), err error) {
	if err := c.wait(c.longTurn); err != nil {
		return nil, err
	}
	c.freezeEarly()
	if err := c.awaitSeal(); err != nil {
		c.longTurn <- struct{}{}
		return nil, err
	}
	c.engine.ExpectLong()
	leave := strain.Alone()
	return func() {
		leave()
		c.longTurn <- struct{}{}
	}, nil
}

// freezeEarly keeps heads small while they fill so fast that a query outlasts several: each query keeps
// the one that it began with.
func (s *Store) freezeEarly() {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.life.Err() == nil && s.active().isFull(s.budget.head/4) {
		s.tryFreeze()
	}
}

// awaitSeal waits for a seal that is under way, so that there is only one head.
func (c *writeCall) awaitSeal() error {
	c.writing.Lock()
	attempt, sealing := c.sealer.attempt, len(c.snapshotHeads()) > 1 && c.sealer.err == nil
	if c.writing.Unlock(); !sealing {
		return nil
	}
	return c.wait(attempt)
}

// isStrained leaves writers their full speed for as long as the memory is theirs alone.
func (s *Store) isStrained() bool { return strain.Severe() || s.queries.Load() > 1 && strain.High() }
