package wal

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/s2"

	"edgelog/internal/storage/pack"
	"edgelog/internal/vfs"
)

// A Replayed says what reading a log found.
type Replayed struct {
	// Damaged counts the bytes that had been synced and cannot be read. A torn tail is not among them.
	Damaged int64
	// DamageFrom and DamageTo are the offsets between which all of those lie.
	DamageFrom, DamageTo int64
	// Whole is false if any bytes before the last sound entry were lost, synced or not.
	Whole bool
	Size  int64

	fs            vfs.FS
	path          string
	mark          uint64
	end           int64  // of the last sound frame
	maybeUnsynced []byte // the bytes before end that are not known to have been synced
}

// An Entry is what a sound frame holds. Its Data is reused.
type Entry struct {
	Data   []byte
	Offset int64
	// FollowsGap says that a power cut lost an earlier entry before either was acknowledged. A source
	// must not resume from this entry's position, or it would skip the lost entry's records.
	FollowsGap bool
}

// Replay passes each sound entry of a log to take, in order.
// If take fails with damage, the entry counts as damaged.
func Replay(fsys vfs.FS, path string, take func(Entry) error) (Replayed, error) {
	data, unreadableEnd, err := fsys.ReadFile(path)
	if err != nil && !errors.Is(err, pack.ErrDamaged) {
		return Replayed{}, err
	}
	r := Replayed{fs: fsys, path: path, Size: int64(len(data)), end: int64(headerBytes)}
	mark, err := readLabel(data)
	if errors.Is(err, pack.ErrDamaged) {
		r.lose(0, int64(headerBytes))
		mark = guessMark(data)
	} else if err != nil {
		return r, fmt.Errorf("%s: %w", path, err)
	}
	if mark == nil {
		r.lose(r.end, r.Size)
		return r, nil
	}
	r.mark = binary.LittleEndian.Uint64(mark)
	// Unsynced pages reach the card in any order, so a gap is damage only if it is known to have been synced.
	synced := readSyncedLength(data)
	for _, frame := range frames(data, mark) {
		synced = max(synced, frame.synced())
	}
	if unreadableEnd > 0 { // a power cut cannot make pages unreadable, so every gap is damage, but for the zeros at the end
		synced = max(synced, unreadableEnd, int64(len(bytes.TrimRight(data, "\x00"))))
	}
	var entry Entry
	for at, frame := range frames(data, mark) {
		if r.end < synced {
			r.lose(r.end, at)
		} else if r.end < at {
			entry.FollowsGap = true
		}
		entry.Offset, r.end = at, at+int64(len(frame))
		if entry.Data, err = expand(entry.Data, frame[frameBytes:]); err == nil {
			err = take(entry)
		}
		if errors.Is(err, pack.ErrDamaged) {
			r.lose(at, r.end)
		} else if err != nil {
			return r, err
		}
	}
	r.lose(r.end, synced)
	r.Whole = r.Damaged == 0 && !entry.FollowsGap
	if r.Whole && synced < r.end {
		r.maybeUnsynced = bytes.Clone(data[synced:r.end])
	}
	return r, nil
}

func (r *Replayed) lose(from, to int64) {
	if from >= to {
		return
	}
	if r.Damaged == 0 {
		r.DamageFrom = from
	}
	r.Damaged, r.DamageTo = r.Damaged+to-from, to
}

// frames yields the sound frames with their offsets.
func frames(data, mark []byte) iter.Seq2[int64, Frame] {
	return func(yield func(int64, Frame) bool) {
		for at := headerBytes; at < len(data); {
			skipped := bytes.Index(data[at:], mark)
			if skipped < 0 {
				return
			}
			at += skipped
			frame := readFrame(data[at:])
			if frame != nil && !yield(int64(at), frame) {
				return
			}
			at += max(1, len(frame))
		}
	}
}

// CheckVersion refuses a log that a later release wrote. Other trouble is for Replay to find.
func CheckVersion(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }() // only read
	label := make([]byte, labelBytes)
	_, _ = file.ReadAt(label, 0)
	if _, err := readLabel(label); errors.Is(err, pack.ErrNewerFormat) {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func readLabel(data []byte) (mark []byte, err error) {
	const checked = labelBytes - 4
	if len(data) < labelBytes || binary.LittleEndian.Uint32(data[checked:]) != pack.Checksum(data[:checked]) {
		return nil, pack.Damaged("the log's header")
	}
	if binary.LittleEndian.Uint32(data[len(magic):]) > version {
		return nil, pack.ErrNewerFormat
	}
	return data[checked-markBytes : checked], nil
}

// readSyncedLength returns how much of the file the header says was synced. That is at least one byte
// past the header, since a log is created together with its first entry.
func readSyncedLength(data []byte) (synced int64) {
	if len(data) >= headerBytes {
		synced = int64(binary.LittleEndian.Uint32(data[labelBytes:]))
		if bytes.Equal(data[labelBytes:headerBytes], encodeSyncedLength(synced)) {
			return synced
		}
	}
	return int64(headerBytes) + 1
}

// guessMark finds the first sound frame of a log whose header is lost.
func guessMark(data []byte) []byte {
	zerosFrom := len(bytes.TrimRight(data, "\x00"))
	for at := headerBytes; at < zerosFrom && at+frameBytes < len(data); at++ {
		// After a frame comes the same mark, or only zeros. That is far cheaper to test than a checksum.
		next := int64(at+frameBytes) + int64(binary.LittleEndian.Uint32(data[at+lengthAt:]))
		if next <= int64(len(data)) && (next >= int64(zerosFrom) || bytes.HasPrefix(data[next:], data[at:at+markBytes])) {
			if len(readFrame(data[at:])) > frameBytes {
				return data[at : at+markBytes]
			}
		}
	}
	return nil
}

// readFrame gives nil if the frame at the start of data is not sound.
func readFrame(data []byte) Frame {
	if len(data) < frameBytes {
		return nil
	}
	length := binary.LittleEndian.Uint32(data[lengthAt:])
	if uint64(length) > uint64(len(data)-frameBytes) {
		return nil
	}
	data = data[:frameBytes+int(length)]
	if binary.LittleEndian.Uint32(data[checksumAt:]) != pack.Checksum(data[lengthAt:]) {
		return nil
	}
	return data
}

func (f Frame) synced() int64 { return int64(binary.LittleEndian.Uint32(f[syncedAt:])) }

func expand(reuse, payload []byte) ([]byte, error) {
	if length, err := s2.DecodedLen(payload); err == nil && length <= MaxEntryBytes {
		if entry, err := s2.Decode(reuse[:cap(reuse)], payload); err == nil {
			return entry, nil
		}
	}
	return reuse, pack.ErrDamaged
}

// Resume opens a Whole log for appending. It drops a torn tail or unused zeros, and syncs what a killed process may have
// left unsynced, since from now on that counts as stored.
//
// It first writes those bytes again. If that process's sync failed, the kernel has marked their pages
// clean, and a new sync alone would not write them.
func (r *Replayed) Resume() (*Log, error) {
	opened, err := r.fs.Create(r.path)
	if err != nil {
		return nil, err
	}
	file := r.fs.File(opened)
	if r.end < r.Size {
		err = file.Truncate(r.end)
	}
	if len(r.maybeUnsynced) > 0 && err == nil {
		_, err = file.WriteAt(r.maybeUnsynced, r.end-int64(len(r.maybeUnsynced)))
	}
	if err = errors.Join(err, file.Sync(), r.fs.SyncFolder(filepath.Dir(r.path))); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	r.maybeUnsynced = nil
	return newLog(file, r.mark, r.end), nil
}
