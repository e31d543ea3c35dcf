package workload

import (
	"encoding/base64"
	"encoding/binary"
	"time"
)

// Wide records are the standard one within what a network server or the journal adds to it, so that the same
// questions suit them. Most of what is added stays the same for a device or a program, and the rest is random ids.

// constantOf makes up a number that never changes for some thing and purpose.
func constantOf(thing, purpose int) uint64 {
	n := (uint64(thing)<<8 + uint64(purpose) + 1) * 0x9e3779b97f4a7c15
	return (n ^ n>>29) * 0xbf58476d1ce4e5b9
}

func appendUUID(out []byte, before string, high, low uint64) []byte {
	out = appendHex(appendHex(appendHex(out, before, high>>32, 8), "-", high>>16, 4), "-4", high, 3)
	return appendHex(appendHex(out, "-", low>>50|0x8000, 4), "-", low, 12)
}

// appendUplink adds what a LoRaWAN network server says of a frame.
func (f *fleet) appendUplink(out []byte, d *device, at time.Time) []byte {
	kind, channel := d.number%len(kinds), f.rand.IntN(8)
	out = appendUUID(f.appendUnclosed(out, d, at), `,"eventId":"`, f.rand.Uint64(), f.rand.Uint64())
	out = appendUUID(out, `","registry":{"tenant":"`, constantOf(0, 0), constantOf(0, 1))
	out = appendUUID(out, `","application":"`, constantOf(kind, 2), constantOf(kind, 3))
	out = appendUUID(out, `","profile":"`, constantOf(kind, 4), constantOf(kind, 5))
	out = appendHex(out, `","eui":"70b3d5`, constantOf(d.number, 6), 10)
	out = appendHex(out, `","class":"A","activation":"OTAA"},"address":"`, constantOf(d.number, 7), 8)
	frame := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint16(append(f.scratch[:0], byte(kind)), uint16(d.temp)), uint32(d.counter))
	out = base64.StdEncoding.AppendEncode(append(out, `","port":2,"adaptive":true,"frame":"`...), frame)
	f.scratch, out = frame, append(out, `","heardBy":[`...)
	for i := range 1 + f.rand.IntN(2+d.number%2) {
		mast := (d.number + 5*i) % 16
		out = appendHex(out, `{"gateway":"`, constantOf(mast, 8), 16)
		out = appendStamp(out, `","heardAt":"`, at.Add(time.Duration(15+f.rand.IntN(80))*time.Millisecond))
		out = appendInt(out, `","rssi":`, d.rssi-8*i+f.around(4))
		out = appendFixed(out, `,"snr":`, 85-30*i+5*f.around(4), 10)
		out = appendInt(appendInt(out, `,"channel":`, channel), `,"position":{"latitude":52.3`, 1001+mast*172)
		out = appendInt(appendInt(out, `,"longitude":4.8`, 1001+mast*214), `,"altitude":`, 4+mast)
		out = appendHex(out, `},"context":"`, f.rand.Uint64(), 8)
		out = append(out, `","crc":"ok"},`...)
	}
	out = appendInt(out[:len(out)-1], `],"radio":{"frequency":`, 867_100_000+200_000*channel)
	out = appendInt(out, `,"lora":{"bandwidth":125000,"codeRate":"4/5","spreadingFactor":`, 7+d.number%4)
	return append(out, `}},"region":"EU868"}`...)
}

// appendJournal adds what systemd's journal knows of the program that wrote a line. Like journalctl, it has no fixed order of keys.
func (f *fleet) appendJournal(out []byte, d *device, at time.Time) []byte {
	task := f.rand.IntN(len(tasks))
	name, process := tasks[task], d.number*len(tasks)+task
	id := func(out []byte, before string, thing, purpose int) []byte {
		return appendHex(appendHex(out, before, constantOf(thing, purpose), 16), "", constantOf(thing, purpose+1), 16)
	}
	sinceBoot := uint64(at.UnixMicro() - d.booted*1e6)
	line := id(f.appendUnclosed(f.scratch[:0], d, at), `,"_BOOT_ID":"`, d.number, 10)
	line = id(id(line, `","_MACHINE_ID":"`, d.number, 12), `","_SYSTEMD_INVOCATION_ID":"`, process, 14)
	line = appendAll(line, `","_COMM":"`, name, `","_EXE":"/opt/site/bin/`, name, `","_CMDLINE":"/opt/site/bin/`, name, ` --quiet`,
		`","_SYSTEMD_UNIT":"`, name, `.service","_SYSTEMD_CGROUP":"/system.slice/`, name, `.service","_TRANSPORT":"journal`)
	line = appendInt(appendInt(line, `","_PID":"`, 200+int(constantOf(process, 16)%3000)), `","_UID":"`, 990+task)
	line = appendHex(id(line, `","cursor":"s=`, d.number, 17), ";i=", uint64(d.seq), 6)
	line = appendHex(appendHex(line, ";m=", sinceBoot, 11), ";t=", uint64(at.UnixMicro()), 13)
	f.scratch = append(appendHex(line, ";x=", f.rand.Uint64(), 16), '"')
	return f.appendShuffled(out, f.scratch)
}
