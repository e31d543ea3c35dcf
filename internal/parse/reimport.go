package parse

import (
	"bytes"
	"slices"
	"time"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pattern"
)

// A StreamChoice lists the records that name one stream, as those printed by 'query -o json' do.
type StreamChoice struct {
	Stream   string
	Ordinals []uint32 // see Block.Ordinals
}

// printedKeys are the keys that record.AppendJSON writes before "fields", in its order.
var printedKeys = [...]struct {
	name string
	role block.Role
}{
	{"ts", block.Stamp}, {"gateway", block.Field}, {"stream", block.Layout}, {"device", block.Device}, {"type", block.Type},
	{"level", block.Level}, {"module", block.Module}, {"msg", block.Msg}, {"seq", block.Seq}, {"received", block.Received},
}

// scanPrinted reads a line that 'query -o json' printed as the record that it shows: one object of its
// parts and fields. No field gives a part, whatever its name. It reports false unless the line has
// exactly that shape, so that a device's own "received" or "stream" is never lost.
func (p *Parser) scanPrinted(line []byte, at int) bool {
	p.reset(line)
	var parts []item
	var stream []byte
	var stamped, received time.Time
	opener := byte('{')
	for i, key := range printedKeys {
		start, ok := afterKey(line, at, opener, key.name)
		if !ok {
			continue
		}
		if at = p.value(p.printedNode(i), start, 1); at == failed || !p.items[0].kind.Scalar() {
			return false
		}
		it := p.items[0]
		p.items, opener = p.items[:0], ','
		switch key.role {
		case block.Layout:
			stream = p.text(&it)
			continue
		case block.Received:
			received, _ = time.Parse("2006-01-02T15:04:05Z", string(p.text(&it)))
			continue
		case block.Stamp:
			stamped, _ = time.Parse("2006-01-02T15:04:05.999999999Z", string(p.text(&it)))
		}
		parts = append(parts, it)
	}
	if stamped.IsZero() || received.IsZero() {
		return false
	}
	if start, ok := afterKey(line, at, ',', "fields"); !ok {
		p.items = append(p.items, item{node: p.root, kind: pattern.Object, end: 1})
	} else if at = p.value(p.root, start, 0); at == failed || p.items[0].kind != pattern.Object {
		return false
	}
	if start, ok := afterKey(line, at, ',', "match"); ok { // what -A and -B add is not part of the record
		at = skipSpace(line, start)
		for _, word := range [...]string{"true", "false"} {
			if bytes.HasPrefix(line[at:], []byte(word)) {
				at += len(word)
				break
			}
		}
	}
	if at = skipSpace(line, at); at == len(line) || line[at] != '}' || skipSpace(line, at+1) < len(line) {
		return false
	}
	p.insertParts(parts)
	p.isPrinted, p.tookArrival = true, stamped.Unix() == received.Unix()
	if len(stream) > 0 && p.isWanted() {
		p.chooseStream(stream)
	}
	return true
}

// afterKey returns where the value starts, if the next member has the given key and follows opener.
func afterKey(line []byte, at int, opener byte, key string) (int, bool) {
	for _, token := range [...]string{string(opener), `"` + key + `"`, ":"} {
		if at = skipSpace(line, at); len(line)-at < len(token) || string(line[at:at+len(token)]) != token {
			return 0, false
		}
		at += len(token)
	}
	return at, true
}

// printedNode returns the node of one of printedKeys. It gives its part whatever the Keys say.
func (t *tree) printedNode(i int) *node {
	if t.printed[i] == nil {
		key, role := []byte(printedKeys[i].name), printedKeys[i].role
		n := t.newNode(t.root.path.Member(key), key, false)
		if role != block.Field && role != block.Layout && role != block.Received {
			n.role, n.rank, n.part = role, prefixRank, t.newSlot(role, n.path, key)
		}
		t.printed[i] = n
	}
	return t.printed[i]
}

// insertParts makes some scalars the first members of the current record, and its only candidates for parts.
func (s *scanner) insertParts(parts []item) {
	for i := range s.items {
		if it := &s.items[i]; !it.kind.Scalar() {
			it.end += uint32(len(parts))
		}
	}
	s.items[0].start += uint32(len(parts))
	s.items, s.candidates = slices.Insert(s.items, 1, parts...), s.candidates[:0]
	for i, it := range parts {
		if it.node.role != block.Field {
			s.candidates = append(s.candidates, 1+i)
		}
	}
}

func (p *Parser) chooseStream(stream []byte) {
	at := slices.IndexFunc(p.batch.Streams, func(c StreamChoice) bool { return c.Stream == string(stream) })
	if at < 0 {
		at, p.batch.Streams = len(p.batch.Streams), append(p.batch.Streams, StreamChoice{Stream: string(stream)})
	}
	p.batch.Streams[at].Ordinals = append(p.batch.Streams[at].Ordinals, p.ordinal)
}
