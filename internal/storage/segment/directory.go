package segment

import (
	"bytes"
	"encoding/binary"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pack"
	"edgelog/store/record"
)

// A Directory lists devices in order of id, as a series of pairs of packs: entries, and their times.
type Directory []byte

// Verify checks the directory's checksums.
func (d Directory) Verify() error { return d.Reader().Verify() }

// Reader starts at the first device.
func (d Directory) Reader() *DirectoryReader { return &DirectoryReader{source: bytes.NewReader(d)} }

// A Device sums up the records of one device.
type Device struct {
	ID, Type        []byte // the type is that of its newest record that has one
	First, Last     int64
	Records, Errors int64
	Received        int64 // the second at which its latest record arrived; 0 if all are in format 1, which does not say
}

// Add counts more records of the same device.
func (d *Device) Add(more *Device) {
	if d.Records == 0 {
		d.ID, d.Type, d.First, d.Last = append(d.ID[:0], more.ID...), d.Type[:0], more.First, more.Last
		d.Received = 0
	}
	if len(more.Type) > 0 && (len(d.Type) == 0 || more.Last > d.Last) {
		d.Type = append(d.Type[:0], more.Type...)
	}
	d.First, d.Last, d.Received = min(d.First, more.First), max(d.Last, more.Last), max(d.Received, more.Received)
	d.Records, d.Errors = d.Records+more.Records, d.Errors+more.Errors
}

// SumDevices sums up each run of a block's rows that have one device. The Device is reused.
func SumDevices(f *block.Frame, emit func(*Device)) {
	devices, types, levels, times := f.Part(block.Device), f.Part(block.Type), f.Part(block.Level), f.Vector(block.Time)
	severities, received := levels.Levels(nil), f.Vector(block.Received)
	var sum Device
	for row := 0; row < len(times); {
		id := devices.Of[row]
		sum = Device{ID: devices.Texts[id], First: times[row], Last: times[row]}
		for ; row < len(times) && devices.Of[row] == id; row++ {
			if types.Of[row] != 0 && (sum.Type == nil || times[row] > sum.Last) {
				sum.Type = types.Text(uint32(row))
			}
			if severities[levels.Of[row]] >= record.Error {
				sum.Errors++
			}
			sum.First, sum.Last, sum.Records = min(sum.First, times[row]), max(sum.Last, times[row]), sum.Records+1
			sum.Received = max(sum.Received, received[row])
		}
		emit(&sum)
	}
}

// directoryPackBytes keeps reading a directory of any size to little memory.
const directoryPackBytes = 16 << 10

// A DirectoryWriter makes a Directory.
type DirectoryWriter struct {
	Packer *pack.Packer

	current, previous      Device
	entries, times, packed []byte
	devices                int64
	done                   Directory
}

// Add counts a device, whose id must not come before the last one's.
func (w *DirectoryWriter) Add(d *Device) {
	if !bytes.Equal(d.ID, w.current.ID) {
		w.endDevice()
	}
	w.current.Add(d)
}

func (w *DirectoryWriter) endDevice() {
	d, previous := &w.current, &w.previous
	if d.Records == 0 {
		return
	}
	w.devices++
	shared := 0
	for shared < min(len(d.ID), len(previous.ID)) && d.ID[shared] == previous.ID[shared] {
		shared++
	}
	step, span, thousands := d.Last-previous.Last, d.Last-d.First, 0
	for ; thousands < 3 && step%1000 == 0 && span%1000 == 0; thousands++ {
		step, span = step/1000, span/1000
	}
	entries := pack.AppendBytes(pack.AppendCount(w.entries, shared), d.ID[shared:])
	flags := thousands | arrivalBase(d, previous)
	if bytes.Equal(d.Type, previous.Type) {
		entries = pack.AppendCount(entries, flags)
	} else {
		entries = pack.AppendBytes(pack.AppendCount(entries, flags|newType), d.Type)
	}
	w.entries = binary.AppendUvarint(binary.AppendUvarint(entries, uint64(d.Records)), uint64(d.Errors))
	w.times = pack.AppendInts(w.times, step, span)
	if flags&arrivalAfterLast != 0 {
		w.times = pack.AppendInts(w.times, d.Received-d.Last/1e9)
	} else if flags&arrivalAfterPrevious != 0 {
		w.times = pack.AppendInts(w.times, d.Received-previous.Received)
	}
	w.current, w.previous = Device{ID: previous.ID[:0], Type: previous.Type}, w.current
	if len(w.entries) >= directoryPackBytes {
		w.endPack()
	}
}

// The flags of an entry, above the two bits of its unit of time. With neither arrival flag, it
// arrived in the same second as the entry before.
const (
	newType              = 4
	arrivalAfterLast     = 8
	arrivalAfterPrevious = 16
	maxFlags             = arrivalAfterPrevious | newType | 3
)

// arrivalBase picks what an arrival is nearest to: live records arrive at about their own time, and
// imported ones all together.
func arrivalBase(d, previous *Device) (flag int) {
	fromLast, fromPrevious := d.Received-d.Last/1e9, d.Received-previous.Received
	switch {
	case fromPrevious == 0:
		return 0
	case max(fromLast, -fromLast) <= max(fromPrevious, -fromPrevious):
		return arrivalAfterLast
	}
	return arrivalAfterPrevious
}

func (w *DirectoryWriter) endPack() {
	if len(w.entries) > 0 {
		for _, data := range [...][]byte{w.entries, w.times} {
			w.packed = w.Packer.AppendSymbols(w.packed[:0], data, 0)
			w.done = pack.AppendBytes(roomFor(w.done, len(w.packed)+binary.MaxVarintLen32), w.packed)
		}
		w.entries, w.times = w.entries[:0], w.times[:0]
	}
}

// Finish returns the directory.
func (w *DirectoryWriter) Finish() Directory {
	w.endDevice()
	w.endPack()
	return w.done
}

// Len counts the bytes that are ready to be taken.
func (w *DirectoryWriter) Len() int { return len(w.done) }

// Take returns the bytes so far, which Finish then leaves out. So a large directory need not be held whole.
func (w *DirectoryWriter) Take() (taken []byte) {
	taken, w.done = w.done, nil
	return taken
}
