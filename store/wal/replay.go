package wal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"

	"github.com/klauspost/compress/s2"

	"edgelog/store/disk"
	"edgelog/store/pack"
)

// A Replayed says what reading a log found.
type Replayed struct {
	// Damaged counts the bytes that had been synced and cannot be read. A torn tail is not among them.
	Damaged int64
	// Whole is false if any bytes before the last sound entry were lost, synced or not.
	Whole bool
	Size  int64

	path string
	mark uint64
	end  int64 // of the last sound frame
}

// Replay passes each sound entry of a log to take, in order. The entry's bytes are reused.
// If take fails with damage, the entry counts as damaged.
func Replay(path string, take func(entry []byte) error) (Replayed, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Replayed{}, err
	}
	r := Replayed{path: path, Size: int64(len(data))}
	mark, err := readHeader(data)
	if errors.Is(err, pack.ErrDamaged) {
		r.Damaged, mark = int64(min(len(data), headerBytes)), guessMark(data)
	} else if err != nil {
		return r, fmt.Errorf("%s: %w", path, err)
	}
	if mark == nil {
		r.Damaged = max(1, r.Size)
		return r, nil
	}
	r.mark, r.end = binary.LittleEndian.Uint64(mark), int64(headerBytes)
	var entry []byte
	var gaps [][2]int64 // not yet known to have been synced
	for at := headerBytes; ; {
		skipped := bytes.Index(data[at:], mark)
		if skipped < 0 {
			r.Whole = r.Damaged == 0 && len(gaps) == 0
			return r, nil
		}
		at += skipped
		payload, synced := readFrame(data[at:])
		if entry, err = expand(entry, payload); err != nil {
			at++
			continue
		}
		if int64(at) > r.end {
			gaps = append(gaps, [2]int64{r.end, int64(at)})
		}
		// Unsynced pages reach the card in any order, so a gap is damage only if a later frame says it was synced.
		for ; len(gaps) > 0 && gaps[0][0] < synced; gaps = gaps[1:] {
			r.Damaged += gaps[0][1] - gaps[0][0]
		}
		if len(entry) > 0 {
			err = take(entry)
		}
		if errors.Is(err, pack.ErrDamaged) {
			r.Damaged += int64(len(payload))
		} else if err != nil {
			return r, err
		}
		at += frameBytes + len(payload)
		r.end = int64(at)
	}
}

func readHeader(data []byte) (mark []byte, err error) {
	const checked = headerBytes - 4
	if len(data) < headerBytes || binary.LittleEndian.Uint32(data[checked:]) != pack.Checksum(data[:checked]) {
		return nil, pack.Damaged("the log's header")
	}
	if binary.LittleEndian.Uint32(data[len(magic):]) > version {
		return nil, pack.ErrNewerFormat
	}
	return data[checked-markBytes : checked], nil
}

// guessMark finds the first sound frame of a log whose header is lost.
func guessMark(data []byte) []byte {
	for at := headerBytes; at+frameBytes < len(data); at++ {
		// The next frame starts with the same mark, which is far cheaper to test than a checksum.
		next := int64(at+frameBytes) + int64(binary.LittleEndian.Uint32(data[at+markBytes+4:]))
		if next == int64(len(data)) || next < int64(len(data)) && bytes.HasPrefix(data[next:], data[at:at+markBytes]) {
			if payload, _ := readFrame(data[at:]); len(payload) > 0 {
				return data[at : at+markBytes]
			}
		}
	}
	return nil
}

// readFrame gives no payload if the frame at the start of data is not sound.
func readFrame(data []byte) (payload []byte, synced int64) {
	if len(data) < frameBytes {
		return nil, 0
	}
	length := binary.LittleEndian.Uint32(data[markBytes+4:])
	if uint64(length) > uint64(len(data)-frameBytes) {
		return nil, 0
	}
	if data = data[:frameBytes+int(length)]; binary.LittleEndian.Uint32(data[markBytes:]) != pack.Checksum(data[markBytes+4:]) {
		return nil, 0
	}
	return data[frameBytes:], int64(binary.LittleEndian.Uint32(data[markBytes+8:]))
}

func expand(reuse, payload []byte) ([]byte, error) {
	if length, err := s2.DecodedLen(payload); err != nil || length > pack.MaxBytes {
		return reuse, pack.ErrDamaged
	}
	return s2.Decode(reuse[:cap(reuse)], payload)
}

// Resume opens a Whole log for appending. It drops a torn tail, and syncs what
// a killed process may have left unsynced, since from now on that counts as stored.
func (r Replayed) Resume() (*Log, error) {
	opened, err := disk.Create(r.path)
	if err != nil {
		return nil, err
	}
	file := disk.File{File: opened}
	if r.end < r.Size {
		err = file.Truncate(r.end)
	}
	if err = errors.Join(err, file.Sync()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return newLog(file, r.mark, r.end), nil
}
