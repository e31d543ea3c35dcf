package fleet

import (
	"bytes"
	"slices"
	"sync"

	"edgelog/internal/lru"
)

const (
	// maxGatewayParts bounds the keys that one request carries.
	maxGatewayParts = 512
	// itemBytes is about the memory of an object or a block, besides its name or its data.
	itemBytes = 200
	// A gateway may take this fraction of the cache.
	gatewayShare = 4
)

// A part is some of a reply that never changes: a list of objects, or the matches of a sealed segment.
type part struct {
	key   partKey
	shape uint64 // of the request, if it has blocks
	contents
	bytes int64
}

// A partCache spares the gateways' uplinks what they have sent before. It is safe for concurrent use.
type partCache struct {
	budget int64

	mutex     sync.Mutex
	bytes     int64
	byGateway lru.Map[string, *gatewayParts]
}

type gatewayParts struct {
	lru.Map[partKey, *part]
	bytes int64
}

// keep copies a part out of its reply, unless it is too large.
func (c *partCache) keep(gateway string, key partKey, shape uint64, from contents) {
	p := &part{key: key, bytes: itemBytes}
	for _, o := range from.objects {
		p.bytes += itemBytes + int64(len(o.Name))
	}
	for _, b := range from.blocks {
		p.bytes += itemBytes + b.Length
	}
	if p.bytes > c.budget/gatewayShare {
		return
	}
	if p.contents = (contents{slices.Clone(from.objects), slices.Clone(from.blocks)}); len(p.objects) == 0 {
		p.shape = shape
	}
	for i := range p.blocks {
		b := &p.blocks[i]
		data := make([]byte, b.Length)
		if _, err := b.from.ReadAt(data, b.Offset); err != nil {
			return
		}
		b.from, b.Offset = bytes.NewReader(data), 0
	}
	c.put(gateway, p)
}

// put makes a part the most recently used.
func (c *partCache) put(gateway string, p *part) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	own, isKnown := c.byGateway.Get(gateway)
	if !isKnown {
		own = new(gatewayParts)
		c.byGateway.Put(gateway, own)
	}
	c.remove(own, p.key)
	own.Put(p.key, p)
	own.bytes, c.bytes = own.bytes+p.bytes, c.bytes+p.bytes
	for key := range own.OldestFirst() {
		if own.Len() <= maxGatewayParts && own.bytes <= c.budget/gatewayShare {
			break
		}
		c.remove(own, key)
	}
	for name, other := range c.byGateway.OldestFirst() {
		if c.bytes <= c.budget {
			break
		}
		c.byGateway.Remove(name)
		c.bytes -= other.bytes
	}
}

func (c *partCache) remove(own *gatewayParts, key partKey) {
	if p, found := own.Remove(key); found {
		own.bytes, c.bytes = own.bytes-p.bytes, c.bytes-p.bytes
	}
}

// offer gives the parts that a request of some shape could use.
func (c *partCache) offer(gateway string, shape uint64) map[partKey]*part {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	own, isKnown := c.byGateway.Get(gateway)
	if !isKnown {
		return nil
	}
	parts := map[partKey]*part{}
	for key, p := range own.OldestFirst() {
		if len(p.objects) > 0 || p.shape == shape {
			parts[key] = p
		}
	}
	return parts
}

func (c *partCache) clear() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.bytes, c.byGateway = 0, lru.Map[string, *gatewayParts]{}
}
