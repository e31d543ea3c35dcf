package workload

import (
	"encoding/base64"
	"encoding/binary"
	"strings"
	"time"
)

// appendRecord writes the standard record, of about 370 bytes.
func (f *fleet) appendRecord(out []byte, d *device, at time.Time) []byte {
	return append(f.appendUnclosed(out, d, at), '}')
}

func (f *fleet) appendUnclosed(out []byte, d *device, at time.Time) []byte {
	f.age(d)
	e := f.anyEvent()
	out = appendAll(appendStamp(out, `{"ts":"`, at), `",`, d.identity)
	out = appendInt(out, `,"seq":`, d.seq)
	out = appendAll(out, `,"level":"`, e.level, `","module":"`, e.module, `","msg":"`)
	out = appendAll(f.appendMessage(out, d, e), `",`, d.build)
	out = appendInt(out, `,"rssi":`, d.rssi+f.around(3))
	out = appendInt(out, `},"uptime_s":`, int(at.Unix()-d.booted))
	out = appendInt(out, `,"free_heap":`, d.heap)
	out = appendInt(out, `,"battery_mv":`, d.battery/1000)
	out = appendFixed(out, `,"temp":`, d.temp, 10)
	out = appendInt(appendAll(out, `,"`, d.kind.counter), `":`, d.counter)
	out = appendFixed(appendAll(out, `,"`, d.kind.gauge), `":`, d.kind.usual+f.around(d.kind.noise), 100)
	if e.isFailure() {
		out = append(appendHex(out, `,"trace_id":"`, f.rand.Uint64(), 16), `","backtrace":"`...)
		for range 4 {
			out = append(f.appendHole(out, d, "addr"), ' ')
		}
		out[len(out)-1] = '"'
	}
	return out
}

// appendNested adds the radio's reception by several gateways, and a snapshot of the tasks.
func (f *fleet) appendNested(out []byte, d *device, at time.Time) []byte {
	out = append(f.appendUnclosed(out, d, at), `,"radio":{"band":"EU868","modulation":{"lora":{"bandwidth":125000,"code_rate":"4/5"}},"heard_by":[`...)
	for i := range 5 + f.rand.IntN(4) {
		mast := (d.number + i) % 40
		out = appendHex(out, `{"gateway":"`, uint64(mast+1)*0x9e3779b97f4a7c15, 16)
		out = appendStamp(out, `","heard_at":"`, at.Add(-time.Duration(f.rand.IntN(40))*time.Millisecond))
		out = appendInt(out, `","signal":{"rssi":`, d.rssi-6*i+f.around(4))
		out = appendFixed(out, `,"snr":`, 90-25*i+f.around(20), 10)
		out = appendInt(out, `,"channel":`, f.rand.IntN(8))
		out = appendInt(out, `},"position":{"latitude":48.1`, 1000+mast*173)
		out = appendInt(out, `,"longitude":11.5`, 1000+mast*211)
		out = appendInt(out, `,"altitude":`, 505+mast)
		out = append(out, `,"source":"registry"},"crc":"ok","antenna":0},`...)
	}
	out = append(out[:len(out)-1], `]},"tasks":{`...)
	for i, task := range tasks {
		out = appendAll(out, `"`, task, `":{"state":"`, pick(f, []string{"blocked", "blocked", "ready"}))
		out = appendInt(out, `","priority":`, 1+i)
		out = appendFixed(out, `,"cpu":{"percent":`, 30*i+f.rand.IntN(25), 10)
		out = appendInt(out, `,"core":`, i%2)
		out = appendInt(out, `},"stack":{"size":4096,"spare":`, 800+96*i+8*f.rand.IntN(4))
		out = append(out, `},"watchdog":true,"queue":null},`...)
	}
	return append(out[:len(out)-1], `}}`...)
}

// appendReordered writes the standard record as a sender would that keeps it in a hash map.
func (f *fleet) appendReordered(out []byte, d *device, at time.Time) []byte {
	f.scratch = f.appendUnclosed(f.scratch[:0], d, at)
	return f.appendShuffled(out, f.scratch)
}

// appendShuffled appends the members of an unclosed object in a random order, and closes it.
func (f *fleet) appendShuffled(out, unclosed []byte) []byte {
	members := make([][]byte, 0, 32)
	start, depth := 1, 0
	for i := start; i < len(unclosed); i++ { // no message holds a brace, or a comma before a quote
		switch c := unclosed[i]; {
		case c == '{':
			depth++
		case c == '}':
			depth--
		case c == ',' && depth == 0 && unclosed[i+1] == '"':
			members, start = append(members, unclosed[start:i]), i+1
		}
	}
	members = append(members, unclosed[start:])
	f.rand.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	separator := byte('{')
	for _, member := range members {
		out, separator = append(append(out, separator), member...), ','
	}
	return append(out, '}')
}

func (f *fleet) appendLate(out []byte, d *device, at time.Time) []byte {
	delay := time.Minute
	if f.rand.IntN(5) == 0 {
		delay = 2 * day
	}
	delay = min(delay, at.Sub(f.start))
	return f.appendRecord(out, d, at.Add(-time.Duration(f.rand.Int64N(delay.Milliseconds()+1))*time.Millisecond))
}

// appendRandom adds an encrypted payload, its signature and a nonce.
func (f *fleet) appendRandom(out []byte, d *device, at time.Time) []byte {
	f.scratch = f.scratch[:0]
	for range 12 + f.rand.IntN(12) {
		f.scratch = binary.LittleEndian.AppendUint64(f.scratch, f.rand.Uint64())
	}
	out = base64.StdEncoding.AppendEncode(append(f.appendUnclosed(out, d, at), `,"payload":"`...), f.scratch)
	out = appendHex(appendHex(out, `","signature":"`, f.rand.Uint64(), 16), "", f.rand.Uint64(), 16)
	return append(appendInt(out, `","nonce":`, int(f.rand.Int32())), '}')
}

func (f *fleet) appendRepeat(out []byte, d *device, at time.Time) []byte {
	return appendAll(appendStamp(out, `{"ts":"`, at), `",`, d.identity,
		`,"level":"error","module":"i2c","msg":"timeout reading the pressure sensor at 0x76"}`)
}

func (f *fleet) appendText(out []byte, d *device, at time.Time) []byte {
	f.age(d)
	e := f.anyEvent()
	out = appendAll(appendStamp(out, "", at), " ", strings.ToUpper(e.level), " [", e.module, "] ")
	return f.appendMessage(out, d, e)
}
