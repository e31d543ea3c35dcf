package cold

// CacheBytes gives the size of the cache, and the most that it may grow to.
func (t *Tiers) CacheBytes() (used, budget int64) {
	c := t.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries == nil && c.budget >= 0 {
		c.load()
	}
	return c.bytes, max(c.budget, 0)
}
