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

// stateFormat is the version of the encoding, which docs/format/alerts.md describes.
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

// encode spells the state with the given outbox in place of its own.
func (st *state) encode(outbox []event.Event) ([]byte, error) {
	h := header{Format: stateFormat, Wall: st.wall, Running: st.running, Gateway: st.gateway, Mutes: st.mutes, Outbox: outbox}
	var rules []*rule
	for _, r := range st.rules {
		if r.remembers(st.running) {
			rules, h.Rules = append(rules, r), append(h.Rules, savedRule{r.name, r.spec, r.fields, r.rows, r.progress})
		}
	}
	text, err := json.Marshal(h)
	if err != nil {
		return nil, err
	}
	data := st.appendDevices(pack.AppendBytes(make([]byte, 0, len(text)+int(st.encodedBytes()+64)), text))
	for _, r := range rules {
		data = r.appendEntries(data)
	}
	return binary.LittleEndian.AppendUint32(data, pack.Checksum(data)), nil
}

// encodedBytes estimates the entries, so that their buffer need not grow.
func (st *state) encodedBytes() (bytes int64) {
	for _, r := range st.rules {
		bytes += int64(len(r.watches))*45 + int64(len(r.alerts))*55 + int64(len(r.patterns))*8
	}
	return min(bytes, st.bytes*2/3)
}

func (st *state) appendDevices(data []byte) []byte {
	isSaved := func(d *device) bool { return d.isUsed() || d.skew != 0 }
	count := 0
	for _, d := range st.devices {
		if isSaved(&d) {
			count++
		}
	}
	data = pack.AppendCount(data, count)
	for k, d := range st.devices {
		if isSaved(&d) {
			data = appendNumbers(pack.AppendBytes(appendKey(data, k), d.name), int64(d.skew))
		}
	}
	return data
}

func (r *rule) appendEntries(data []byte) []byte {
	data = pack.AppendCount(data, len(r.watches))
	for k, w := range r.watches {
		data = appendNumbers(appendKey(data, k), (w.heard + time.Millisecond - 1).Milliseconds(), int64(math.Float32bits(w.usual)), int64(w.gaps))
	}
	data = pack.AppendCount(data, len(r.alerts))
	for k, a := range r.alerts {
		data = appendNumbers(appendKey(data, k), a.since, a.last-a.since, int64(a.due), a.cause.time-a.last, int64(a.cause.head), int64(a.cause.rank),
			int64(a.phase), int64(a.notice), int64(a.firings))
	}
	data = pack.AppendCount(data, len(r.patterns))
	for pattern := range r.patterns {
		data = appendKey(data, key(pattern))
	}
	return data
}

func appendKey(data []byte, k key) []byte { return binary.LittleEndian.AppendUint64(data, uint64(k)) }

func appendNumbers(data []byte, numbers ...int64) []byte {
	for _, n := range numbers {
		data = binary.AppendVarint(data, n)
	}
	return data
}

// decode fills a new state.
func (st *state) decode(data []byte) error {
	const checksumBytes = 4
	end := len(data) - checksumBytes
	if end < 0 || binary.LittleEndian.Uint32(data[end:]) != pack.Checksum(data[:end]) {
		return pack.Damaged("its checksum is wrong")
	}
	in := pack.NewReader(data[:end])
	var h header
	if err := json.Unmarshal(in.Bytes(), &h); err != nil {
		return err
	}
	if h.Format != stateFormat {
		return fmt.Errorf("it has format %d, which needs another release of edgelog", h.Format)
	}
	st.wall, st.running, st.gateway, st.mutes, st.outbox = h.Wall, h.Running, h.Gateway, h.Mutes, h.Outbox
	for range in.Count(in.Len()) {
		k, d := readKey(&in), device{name: string(in.Bytes()), skew: int32(in.Int())}
		d.lag = d.skew
		st.devices[k] = d
	}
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
		st.readEntries(&in, r)
		st.rules = append(st.rules, r)
	}
	return in.Err()
}

func (st *state) readEntries(in *pack.Reader, r *rule) {
	use := func(k key) {
		d := st.devices[k]
		d.countUse(r.kind)
		st.devices[k] = d
	}
	for range in.Count(in.Len()) {
		k := readKey(in)
		r.watches[k] = watch{heard: time.Duration(in.Int()) * time.Millisecond, usual: math.Float32frombits(uint32(in.Int())), gaps: uint8(in.Int())}
		use(k)
	}
	for range in.Count(in.Len()) {
		k, a := readKey(in), alert{since: in.Int()}
		a.last, a.due = a.since+in.Int(), time.Duration(in.Int())
		a.cause = cause{a.last + in.Int(), uint32(in.Int()), uint32(in.Int())}
		a.phase, a.notice, a.firings = phase(in.Int()), notice(in.Int()), uint8(in.Int())
		if r.alerts[k] = a; r.kind == When {
			use(k)
		}
	}
	for range in.Count(in.Len()) {
		r.patterns[uint64(readKey(in))] = struct{}{}
	}
}

func readKey(in *pack.Reader) key {
	if data := in.Take(8); data != nil {
		return key(binary.LittleEndian.Uint64(data))
	}
	return 0
}
