package store

import "edgelog/store/strain"

// longBytes is more than any batch has, unless one of its records is long. Parsing or sealing such a
// record holds it about eight times over.
const longBytes = MaxBatchBytes * 3 / 2

func (b *Batch) isLong() bool {
	size := len(b.Lines)
	for i := range b.Messages {
		size += len(b.Messages[i].Body)
		for _, label := range b.Messages[i].Labels {
			size += len(label.Value)
		}
	}
	return size > longBytes
}

// takeLongTurn lets one long batch at a time be parsed, and only once no head is being sealed.
func (c *writeCall) takeLongTurn() (end func(), err error) {
	if err := c.wait(c.longTurn); err != nil {
		return nil, err
	}
	end = func() {
		strain.Ease()
		c.longTurn <- struct{}{}
	}
	if err := c.awaitSeal(); err != nil {
		end()
		return nil, err
	}
	return end, nil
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
