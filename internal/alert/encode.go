package alert

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"time"

	"edgelog/internal/alert/event"
	"edgelog/internal/storage/pack"
)

// stateFormat is the version of the encoding, which docs/internals/format/alerts.md describes.
const stateFormat = 1

// A header is the small part of a saved state. The entries for devices follow it in binary.
type header struct {
	Format  int           `json:"format"`
	Wall    int64         `json:"wall"`
	Running time.Duration `json:"running"`
	Gateway string        `json:"gateway"`
	Rules   []savedRule   `json:"rules,omitempty"`
	Mutes   []Mute        `json:"mutes,omitempty"`
	Outbox  []event.Event `json:"outbox,omitempty"`
}

type savedRule struct {
	Name   string      `json:"name"`
	Spec   Spec        `json:"spec"`
	Fields []string    `json:"fields,omitempty"`
	Rows   map[key]row `json:"rows,omitempty"`
	progress
}

// remembers is false for a rule that would behave the same if it were new.
func (r *rule) remembers(now time.Duration) bool {
	return len(r.alerts) > 0 || r.HasLearned || r.Storm.Since != 0 || time.Duration(max(r.Announced, r.Muted)) > now
}

// The kinds of entry, which follow the header.
const (
	skewEntry = iota
	watchEntry
	alertEntry
	patternEntry
	entryKinds
)

// chunkBytes is how much is gathered before it is compressed.
const chunkBytes = 64 << 10

// An encoder compresses entries as they come. Each alert saves the whole state, so for a large fleet its size decides
// the wear of the flash and the peak of memory.
type encoder struct {
	data, chunk, packed []byte
	packer              pack.Packer
}

// begin starts an entry of the rule at some index of the header.
func (e *encoder) begin(kind, rule int) []byte {
	if len(e.chunk) >= chunkBytes {
		e.endChunk()
	}
	return pack.AppendCount(e.chunk, rule*entryKinds+kind)
}

func (e *encoder) endChunk() {
	if len(e.chunk) < chunkBytes { // so a small state needs no compressor
		e.packed = pack.AppendStored(e.packed[:0], e.chunk)
	} else {
		e.packed = e.packer.AppendText(e.packed[:0], e.chunk)
	}
	e.data, e.chunk = pack.AppendBytes(e.data, e.packed), e.chunk[:0]
}

// encode spells the state with the given outbox in place of its own.
func (st *state) encode(outbox []event.Event) (_ []byte, err error) {
	h := header{Format: stateFormat, Wall: st.wall, Running: st.running, Gateway: st.gateway, Mutes: st.mutes, Outbox: outbox}
	var rules []*rule
	for _, r := range st.rules {
		if r.remembers(st.running) {
			rules, h.Rules = append(rules, r), append(h.Rules, savedRule{r.name, r.spec, r.fields, r.rows, r.progress})
		}
	}
	e := encoder{packer: pack.Packer{Level: 1}}
	if e.chunk, err = json.Marshal(h); err != nil {
		return nil, err
	}
	e.endChunk()
	for k, d := range st.devices {
		if d.skew != 0 {
			e.chunk = pack.AppendInts(appendKey(e.begin(skewEntry, 0), k), int64(d.skew))
		}
	}
	for i, r := range rules {
		st.encodeEntries(&e, i, r)
	}
	e.endChunk()
	return binary.LittleEndian.AppendUint32(e.data, pack.Checksum(e.data)), nil
}

// encodeEntries names a device by its id, which compresses, and not by its key, which does not.
func (st *state) encodeEntries(e *encoder, index int, r *rule) {
	for k, w := range r.watches {
		entry := pack.AppendBytes(e.begin(watchEntry, index), st.devices[k].name)
		e.chunk = pack.AppendInts(entry, (w.heard + time.Millisecond - 1).Milliseconds(), int64(math.Float32bits(w.usual)), int64(w.gaps),
			int64(w.untold), w.since)
	}
	for k, a := range r.alerts {
		entry := e.begin(alertEntry, index)
		if r.kind.isPolled() {
			entry = appendKey(entry, k)
		} else {
			entry = pack.AppendBytes(entry, st.devices[k].name)
		}
		e.chunk = pack.AppendInts(entry, a.since, a.last-a.since, int64(a.due), a.cause.time-a.last, int64(a.cause.head), int64(a.cause.rank),
			int64(a.phase), int64(a.notice), int64(a.firings))
	}
	for pattern := range r.patterns {
		e.chunk = appendKey(e.begin(patternEntry, index), key(pattern))
	}
}

func appendKey(data []byte, k key) []byte { return binary.LittleEndian.AppendUint64(data, uint64(k)) }

// decode fills a new state.
func (st *state) decode(data []byte) error {
	const checksumBytes = 4
	end := len(data) - checksumBytes
	if end < 0 || binary.LittleEndian.Uint32(data[end:]) != pack.Checksum(data[:end]) {
		return pack.Damaged("its checksum is wrong")
	}
	chunks := pack.NewReader(data[:end])
	chunk, err := pack.Unpack(nil, chunks.Bytes())
	if err == nil {
		err = st.decodeHeader(chunk)
	}
	for err == nil && chunks.Len() > 0 {
		if chunk, err = pack.Unpack(chunk[:0], chunks.Bytes()); err == nil {
			err = st.decodeEntries(chunk)
		}
	}
	return err
}

func (st *state) decodeHeader(text []byte) error {
	var h header
	if err := json.Unmarshal(text, &h); err != nil {
		return err
	}
	if h.Format != stateFormat {
		return fmt.Errorf("it has format %d, which needs another release of edgelog", h.Format)
	}
	st.wall, st.running, st.gateway, st.mutes, st.outbox = h.Wall, h.Running, h.Gateway, h.Mutes, h.Outbox
	for _, saved := range h.Rules {
		d, err := define(saved.Name, saved.Spec)
		if err != nil {
			return fmt.Errorf("its rule %s: %w", saved.Name, err)
		}
		r := newRule(d)
		r.progress, r.fields = saved.progress, saved.Fields
		if saved.Rows != nil {
			r.rows = saved.Rows
		}
		st.rules = append(st.rules, r)
	}
	return nil
}

func (st *state) decodeEntries(chunk []byte) error {
	in := pack.NewReader(chunk)
	for in.Len() > 0 {
		switch tag := in.Uint(); {
		case tag == skewEntry:
			k, skew := readKey(&in), int32(in.Int())
			st.devices[k] = device{skew: skew, lag: skew}
		case tag/entryKinds < uint64(len(st.rules)):
			st.decodeEntry(&in, int(tag%entryKinds), st.rules[tag/entryKinds])
		default:
			in.Fail()
		}
	}
	return in.Err()
}

func (st *state) decodeEntry(in *pack.Reader, kind int, r *rule) {
	var s sighting
	if kind == patternEntry || r.kind.isPolled() {
		s.key = readKey(in)
	} else {
		s.device = in.Bytes()
		s.key = keyOf(s.device)
	}
	switch kind {
	case watchEntry:
		r.watches[s.key] = watch{heard: time.Duration(in.Int()) * time.Millisecond, usual: math.Float32frombits(uint32(in.Int())), gaps: uint8(in.Int()),
			untold: notice(in.Int()), since: in.Int()}
		st.use(r, &s)
	case alertEntry:
		a := alert{since: in.Int()}
		a.last, a.due = a.since+in.Int(), time.Duration(in.Int())
		a.cause = cause{a.last + in.Int(), uint32(in.Int()), uint32(in.Int())}
		a.phase, a.notice, a.firings = phase(in.Int()), notice(in.Int()), uint8(in.Int())
		if r.alerts[s.key] = a; r.kind == When {
			st.use(r, &s)
		}
	case patternEntry:
		r.patterns[uint64(s.key)] = struct{}{}
	default:
		in.Fail()
	}
}

func readKey(in *pack.Reader) key {
	if data := in.Take(8); data != nil {
		return key(binary.LittleEndian.Uint64(data))
	}
	return 0
}
