package cold

// CacheBytes gives the size of the cache, and the most that it may grow to.
func (t *Tiers) CacheBytes() (used, budget int64) {
	c := t.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.budget >= 0 {
		c.load()
	}
	return c.bytes, max(c.budget, 0)
}

// CacheLookups counts the fetches of cold blocks that the cache answered alone, and those that needed a download.
func (t *Tiers) CacheLookups() (hits, misses int64) {
	return t.cache.hits.Load(), t.cache.misses.Load()
}

func (c *cache) countLookup(hit bool) {
	if hit {
		c.hits.Add(1)
	} else {
		c.misses.Add(1)
	}
}
