// Package wal is the write-ahead log: files of compressed, checksummed entries, with one sync for
// all the writers that wait. docs/internals/format/log.md has the bytes.
package wal

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/s2"

	"edgelog/internal/storage/pack"
	"edgelog/internal/vfs"
)

const (
	magic   = "edgelogW"
	version = 1
	suffix  = ".log"

	// The label is the magic, the version, the file's mark, and a checksum of those. No version changes it.
	labelBytes = len(magic) + 4 + markBytes + 4
	// The header goes on with a length that is known to have been synced, and its checksum.
	headerBytes = labelBytes + 4 + 4
	// Each frame starts with the file's mark, so that a reader can find the next after damage. It is
	// random, so no record can imitate it, nor can what the card held before.
	markBytes = 8
	// A frame is the mark, a checksum of the rest, the payload's length, how much of the file was
	// synced when it was written, and the payload.
	checksumAt, lengthAt, syncedAt, frameBytes = markBytes, markBytes + 4, markBytes + 8, markBytes + 12
)

// MaxEntryBytes bounds an entry. Replay takes a longer one for damaged.
const MaxEntryBytes = pack.MaxBytes

// Path is where a folder keeps the log of a head.
func Path(dir string, serial uint32) string {
	return filepath.Join(dir, fmt.Sprintf("%010d%s", serial, suffix))
}

// List returns the serial numbers of a folder's logs, oldest first.
func List(dir string) (serials []uint32, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		number, isLog := strings.CutSuffix(entry.Name(), suffix)
		if serial, err := strconv.ParseUint(number, 10, 32); isLog && err == nil {
			serials = append(serials, uint32(serial))
		}
	}
	return serials, err
}

// A Frame is an entry made ready to append. Making it is most of the work, and needs no lock.
type Frame []byte

// NewFrame compresses an entry, of at most MaxEntryBytes, into the memory of an earlier frame.
func NewFrame(reuse Frame, entry []byte) Frame {
	frame := slices.Grow(reuse[:0], frameBytes+s2.MaxEncodedLen(len(entry)))
	payload := s2.Encode(frame[frameBytes:cap(frame)], entry)
	return frame[:frameBytes+len(payload)]
}

func (f Frame) seal(mark uint64, synced int64) Frame {
	binary.LittleEndian.PutUint64(f, mark)
	binary.LittleEndian.PutUint32(f[lengthAt:], uint32(len(f)-frameBytes))
	binary.LittleEndian.PutUint32(f[syncedAt:], uint32(synced))
	binary.LittleEndian.PutUint32(f[checksumAt:], pack.Checksum(f[lengthAt:]))
	return f
}

// A File is what a Log needs of its file.
type File interface {
	WriteAt(data []byte, offset int64) (int, error)
	SyncData() error
	Close() error
}

// A Log is a log file open for appending. After any failure it takes no more entries: the kernel may
// have dropped the pages of a failed sync, so a second sync would succeed without writing them.
type Log struct {
	file  File
	mark  uint64
	start int64 // its size when opened

	allocated int64 // where the zeros after the frames end; only Append uses it

	mutex                sync.Mutex
	synced               *sync.Cond
	end, durable         int64
	waiting, lastWaiting int // callers of Sync now, and when the last sync ended
	syncing              bool
	smallSyncs           int   // in a row
	writeErr             error // what was written before it can still be synced
	syncErr              error
}

func newLog(file File, mark uint64, end int64) *Log {
	l := &Log{file: file, mark: mark, start: end, end: end, durable: end}
	l.synced = sync.NewCond(&l.mutex)
	return l
}

// Create durably makes a log that starts with the given entry.
func Create(fsys vfs.FS, path string, first []byte) (*Log, error) {
	if len(first) > MaxEntryBytes {
		return nil, fmt.Errorf("the first entry of %s takes %d bytes, and may take %d", path, len(first), MaxEntryBytes)
	}
	mark := rand.Uint64()
	start := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint32([]byte(magic), version), mark)
	frame := NewFrame(nil, first).seal(mark, 0)
	start = slices.Concat(appendChecksum(start), encodeSyncedLength(int64(headerBytes+len(frame))), frame)
	if err := fsys.WriteFile(path, start); err != nil {
		return nil, err
	}
	file, err := fsys.Create(path)
	if err != nil {
		return nil, err
	}
	return newLog(fsys.File(file), mark, int64(len(start))), nil
}

func appendChecksum(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(data, pack.Checksum(data))
}

func encodeSyncedLength(synced int64) []byte {
	return appendChecksum(binary.LittleEndian.AppendUint32(nil, uint32(synced)))
}

// Append writes a frame, and returns the end to pass to Sync. Calls must not overlap.
func (l *Log) Append(frame Frame) (int64, error) {
	l.mutex.Lock()
	end, durable, err := l.end, l.durable, cmp.Or(l.syncErr, l.writeErr)
	isTrickle := l.smallSyncs >= trickleSyncs && end+int64(len(frame))-durable <= smallSyncBytes
	l.mutex.Unlock()
	if err != nil {
		return 0, err
	}
	_, err = l.file.WriteAt(frame.seal(l.mark, durable), end)
	if err == nil && isTrickle {
		l.preallocate(end + int64(len(frame)))
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if err != nil {
		l.writeErr = err
		return 0, err
	}
	l.end += int64(len(frame))
	return l.end, nil
}

// Sync returns once the log is on flash up to end.
func (l *Log) Sync(end int64) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.waiting++
	defer func() { l.waiting-- }()
	for l.durable < end {
		switch {
		case l.syncing:
			l.synced.Wait()
		case l.syncErr != nil:
			return l.syncErr
		default:
			l.sync()
		}
	}
	return nil
}

// sync covers all that has been written so far, whoever wrote it.
func (l *Log) sync() {
	l.syncing = true
	l.delayForGroupCommit()
	written := l.end
	if written-l.durable <= smallSyncBytes {
		l.smallSyncs = min(l.smallSyncs+1, trickleSyncs)
	} else {
		l.smallSyncs = 0
	}
	l.mutex.Unlock()
	err := l.file.SyncData()
	l.mutex.Lock()
	l.lastWaiting = l.waiting
	l.syncing = false
	if err == nil {
		l.durable = written
	} else {
		l.syncErr = err
	}
	l.synced.Broadcast()
}

// delayForGroupCommit waits briefly when many writers send small entries, so that more of them share one
// sync. Each sync costs the card a page or two. The wait is short compared with serving those writers.
func (l *Log) delayForGroupCommit() {
	const minWriters, smallBytes, waitForEach, longestWait = 6, 16 << 10, 20 * time.Microsecond, 4 * time.Millisecond
	if l.lastWaiting < minWriters || l.end-l.durable > smallBytes {
		return
	}
	wait := min(time.Duration(l.lastWaiting)*waitForEach, longestWait)
	l.mutex.Unlock()
	time.Sleep(wait)
	l.mutex.Lock()
}

// End is the size of the log.
func (l *Log) End() int64 {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return l.end
}

// Err returns the failure after which the log takes no more entries, if any.
func (l *Log) Err() error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return cmp.Or(l.syncErr, l.writeErr)
}

// Close syncs what is left and closes the file.
func (l *Log) Close() error {
	err := l.Sync(l.End())
	if err == nil && l.End() > l.start {
		// Record the synced length in the header, so that a replay can tell damage at the end of the file from
		// a write that a power cut interrupted. Nothing is lost if this fails.
		_, _ = l.file.WriteAt(encodeSyncedLength(l.End()), int64(labelBytes))
	}
	return errors.Join(err, l.file.Close())
}
