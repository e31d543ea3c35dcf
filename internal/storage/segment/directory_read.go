package segment

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"

	"edgelog/internal/storage/pack"
)

// A DirectoryReader goes through a directory once, and holds only one pair of its packs at a time.
type DirectoryReader struct {
	Device Device // the current one; it has no records once the directory has ended

	source interface {
		io.Reader
		io.ByteReader
	}
	packed         bytes.Buffer
	unpacked       []byte
	entries, times pack.Reader
}

// NewDirectoryReader reads the bytes of a Directory from source.
func NewDirectoryReader(source io.Reader) *DirectoryReader {
	return &DirectoryReader{source: bufio.NewReader(source)}
}

var errDirectoryCut = pack.Damaged("a directory of devices is cut short")

// nextPack gives io.EOF at the end of the directory. Its result is valid until the next call.
func (r *DirectoryReader) nextPack() ([]byte, error) {
	var length uint64
	for shift := 0; ; shift += 7 { // a varint, read here so that damage is told from a failure of the source
		b, err := r.source.ReadByte()
		if shift > 0 && errors.Is(err, io.EOF) || shift >= 7*binary.MaxVarintLen32 {
			return nil, errDirectoryCut
		} else if err != nil {
			return nil, err
		}
		length |= uint64(b&0x7f) << shift
		if b < 0x80 {
			break
		}
	}
	r.packed.Reset()
	_, err := io.CopyN(&r.packed, r.source, int64(length))
	if errors.Is(err, io.EOF) {
		err = errDirectoryCut
	}
	return r.packed.Bytes(), err
}

// Verify reads to the end, and checks only the checksums.
func (r *DirectoryReader) Verify() error {
	for {
		packed, err := r.nextPack()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err = cmp.Or(err, pack.Verify(packed)); err != nil {
			return err
		}
	}
}

func (r *DirectoryReader) unpackNext() error {
	packed, err := r.nextPack()
	if err == nil {
		r.unpacked, err = pack.Unpack(r.unpacked, packed)
	}
	return err
}

// Next moves on to the next device.
func (r *DirectoryReader) Next() error {
	d := &r.Device
	if r.entries.Len() == 0 {
		r.unpacked = r.unpacked[:0]
		if err := r.unpackNext(); errors.Is(err, io.EOF) {
			d.Records = 0
			return nil
		} else if err != nil {
			return err
		}
		entryBytes := len(r.unpacked)
		if err := r.unpackNext(); errors.Is(err, io.EOF) {
			return errDirectoryCut
		} else if err != nil {
			return err
		}
		r.entries, r.times = pack.NewReader(r.unpacked[:entryBytes]), pack.NewReader(r.unpacked[entryBytes:])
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
func Combine(readers []*DirectoryReader, emit func(*Device) error) error {
	for _, r := range readers {
		if err := r.Next(); err != nil {
			return err
		}
	}
	for sum := (Device{}); ; sum.Records, sum.Errors = 0, 0 {
		var least *Device
		for _, r := range readers {
			if d := &r.Device; d.Records > 0 && (least == nil || bytes.Compare(d.ID, least.ID) < 0) {
				least = d
			}
		}
		if least == nil {
			return nil
		}
		sum.ID = append(sum.ID[:0], least.ID...)
		for _, r := range readers {
			if r.Device.Records > 0 && bytes.Equal(r.Device.ID, sum.ID) {
				sum.Add(&r.Device)
				if err := r.Next(); err != nil {
					return err
				}
			}
		}
		if err := emit(&sum); err != nil {
			return err
		}
	}
}

// Readers starts a reader for each directory.
func Readers(directories ...Directory) []*DirectoryReader {
	readers := make([]*DirectoryReader, len(directories))
	for i, directory := range directories {
		readers[i] = directory.Reader()
	}
	return readers
}

// Join combines a few directories into one.
func Join(packer *pack.Packer, directories ...Directory) (Directory, error) {
	w := DirectoryWriter{Packer: packer}
	err := Combine(Readers(directories...), func(d *Device) error {
		w.Add(d)
		return nil
	})
	return w.Finish(), err
}

// DevicesSection is Devices for a directory that is read a little at a time.
func (r *Reader) DevicesSection() (*io.SectionReader, error) {
	at, ok := r.part(devicesPart)
	if !ok {
		return nil, errNoIndex
	}
	return io.NewSectionReader(r.source, at.Offset, at.Length), nil
}
