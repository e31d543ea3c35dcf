package wal

import "edgelog/internal/vfs"

// A sync that makes a file longer also writes the file system's journal, which on ext4 is three more pages.
// So while records trickle in, the log is filled with zeros ahead of them, and most syncs write one page.
// Large batches are appended as they are: for them the zeros would cost more than the journal.
const (
	smallSyncBytes = 8 << 10
	// trickleSyncs is how many small syncs in a row make a trickle. A command that stores a few records writes no zeros.
	trickleSyncs = 4
	// PreallocatedBytes is the most by which a log's file is longer than its frames.
	PreallocatedBytes = 64 << 10
)

var zeroPage [vfs.PageSize]byte

// preallocate extends the file with zeros, unless it already reaches past the frames that end at end.
// It writes them, because space that is only reserved needs the journal again at its first use.
// A failure is harmless, since the next frames then extend the file themselves.
func (l *Log) preallocate(end int64) {
	if end <= l.allocated {
		return
	}
	limit := (end + PreallocatedBytes) / vfs.PageSize * vfs.PageSize
	// One page at a time, or the kernel may cache them as one large page, and write all of that at each sync.
	for l.allocated = end; l.allocated < limit; {
		zeros := zeroPage[l.allocated%vfs.PageSize:]
		if _, err := l.file.WriteAt(zeros, l.allocated); err != nil {
			return
		}
		l.allocated += int64(len(zeros))
	}
}
