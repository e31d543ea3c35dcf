package segment

import (
	"bytes"
	"cmp"
	"encoding/binary"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pack"
	"edgelog/store/record"
)

// A Directory lists devices in order of id, as a series of pairs of packs: entries, and their times.
type Directory []byte

// Verify checks the directory's checksums.
func (d Directory) Verify() error {
	for packs := pack.NewReader(d); packs.Len() > 0; {
		if err := pack.Verify(packs.Bytes()); err != nil {
			return err
		}
	}
	return nil
}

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
	w.times = appendInts(w.times, step, span)
	if flags&arrivalAfterLast != 0 {
		w.times = appendInts(w.times, d.Received-d.Last/1e9)
	} else if flags&arrivalAfterPrevious != 0 {
		w.times = appendInts(w.times, d.Received-previous.Received)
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

type directoryReader struct {
	packs, entries, times pack.Reader
	buffer                []byte
	device                Device // with no records once the directory has ended
}

func (r *directoryReader) next() (err error) {
	d := &r.device
	if r.entries.Len() == 0 {
		if r.packs.Len() == 0 {
			d.Records = 0
			return nil
		}
		if r.buffer, err = pack.Unpack(r.buffer[:0], r.packs.Bytes()); err != nil {
			return err
		}
		entryBytes := len(r.buffer)
		if r.buffer, err = pack.Unpack(r.buffer, r.packs.Bytes()); err != nil {
			return err
		}
		r.entries, r.times = pack.NewReader(r.buffer[:entryBytes]), pack.NewReader(r.buffer[entryBytes:])
	}
	d.ID = append(d.ID[:r.entries.Count(len(d.ID))], r.entries.Bytes()...)
	flags := r.entries.Count(maxFlags)
	if flags&newType != 0 {
		d.Type = append(d.Type[:0], r.entries.Bytes()...)
	}
	d.Records, d.Errors = int64(r.entries.Uint()), int64(r.entries.Uint())
	unit := [...]int64{1, 1e3, 1e6, 1e9}[flags&3]
	d.Last += r.times.Int() * unit
	d.First = d.Last - r.times.Int()*unit
	if flags&arrivalAfterLast != 0 {
		d.Received = d.Last/1e9 + r.times.Int()
	} else if flags&arrivalAfterPrevious != 0 {
		d.Received += r.times.Int()
	}
	return cmp.Or(r.entries.Err(), r.times.Err())
}

// Combine calls emit for each device of a few directories, in order of id. The Device is reused.
func Combine(directories []Directory, emit func(*Device) error) error {
	readers := make([]directoryReader, len(directories))
	for i, directory := range directories {
		readers[i].packs = pack.NewReader(directory)
		if err := readers[i].next(); err != nil {
			return err
		}
	}
	for sum := (Device{}); ; sum.Records, sum.Errors = 0, 0 {
		var least *Device
		for i := range readers {
			if d := &readers[i].device; d.Records > 0 && (least == nil || bytes.Compare(d.ID, least.ID) < 0) {
				least = d
			}
		}
		if least == nil {
			return nil
		}
		sum.ID = append(sum.ID[:0], least.ID...)
		for i := range readers {
			if r := &readers[i]; r.device.Records > 0 && bytes.Equal(r.device.ID, sum.ID) {
				sum.Add(&r.device)
				if err := r.next(); err != nil {
					return err
				}
			}
		}
		if err := emit(&sum); err != nil {
			return err
		}
	}
}

// Join combines a few directories into one.
func Join(packer *pack.Packer, directories ...Directory) (Directory, error) {
	w := DirectoryWriter{Packer: packer}
	err := Combine(directories, func(d *Device) error {
		w.Add(d)
		return nil
	})
	return w.Finish(), err
}
