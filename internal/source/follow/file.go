package follow

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/zeebo/xxh3"

	"edgelog/internal/parse"
	"edgelog/internal/source/unpack"
	"edgelog/store"
)

const (
	// quietAfter is how long a file's last record waits for lines that continue it.
	quietAfter = 500 * time.Millisecond
	// savedAfter is the silence after which a file that was written in one go is taken to be whole.
	savedAfter = 5 * time.Second
	// fingerprintBytes are kept of a file's start, to recognise a copy, and of what was read last, to notice a truncation.
	fingerprintBytes = 256
	// maxEarlier checkpoints are kept, so that a copy made just before a truncation can resume near its end.
	maxEarlier = 16
)

// A file is one that is open and followed.
type file struct {
	position
	*os.File
	fileID         fileID
	device         string
	replaces       string       // a position to forget when this one is stored
	digest         *xxh3.Hasher // of the bytes before offset
	head           []byte
	tail           []byte // the bytes just before offset
	unreadStart    []byte // while offset is 0: the file's first bytes, to notice a truncation
	hasPlaceholder bool   // while offset is 0: a placeholder position is stored for it

	size           int64
	begun          time.Time // when reading began at its start; zero if it was resumed
	lastGrowth     time.Time
	due            time.Time     // when to read it next; zero if only after a file event
	closeAfterIdle time.Duration // if not 0, it matches no glob any more, and is closed once idle this long
	ignored        bool          // it holds no text
}

func openFile(path string) (*file, error) {
	handle, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // in case it has just become a pipe
	if err != nil {
		return nil, err
	}
	info, err := handle.Stat()
	if err != nil {
		return nil, errors.Join(err, handle.Close())
	}
	now := time.Now()
	f := &file{File: handle, fileID: idOf(info), size: info.Size(), lastGrowth: now, due: now}
	f.path, f.inode = path, f.fileID.inode
	f.startOver()
	return f, nil
}

func (f *file) startOver() {
	f.name, f.checkpoint, f.earlier, f.begun = newName(), checkpoint{}, nil, time.Now()
	f.digest, f.head, f.tail, f.ignored = xxh3.New(), nil, nil, false
	f.unreadStart, f.hasPlaceholder = nil, false
}

// problemKey names the file's entry among the source's problems.
func (f *file) problemKey() string { return fmt.Sprint(f.fileID) }

// resume continues from a position, if the file has the bytes that were read up to there.
func (f *file) resume(p *position) bool {
	found, digest := p.furthestIn(f, f.size)
	if digest == nil {
		return false
	}
	edge := min(found.offset, fingerprintBytes)
	f.name, f.origin, f.checkpoint, f.digest, f.begun = p.name, p.origin, found, digest, time.Time{}
	f.head, f.tail = f.peek(0, edge), f.peek(found.offset-edge, edge)
	return true
}

func (f *file) peek(offset, length int64) []byte {
	data := make([]byte, length)
	n, _ := f.ReadAt(data, offset) // a failure shows at the next read
	return data[:n]
}

// wasTruncated also notices a file that has since grown past the offset.
func (f *file) wasTruncated() bool {
	known, at := f.tail, f.offset-int64(len(f.tail))
	if f.offset == 0 {
		known = f.unreadStart
	}
	data := make([]byte, len(known))
	n, err := f.ReadAt(data, at)
	return (err == nil || err == io.EOF) && !bytes.Equal(data[:n], known)
}

// wasSavedWhole tells a file that may just lack its last line end from a log whose writer flushes
// in blocks, and so stops in the middle of lines.
func (f *file) wasSavedWhole() bool { return f.lastGrowth.Sub(f.begun) < savedAfter && f.size%512 != 0 }

var errTruncated = errors.New("the file was truncated")

// next returns the whole records after the offset, which are in buffer unless one is longer. It adds
// what it learns to options, and says whether it has come to the end of the file.
func (f *file) next(buffer []byte, options *parse.Options, ended bool) (records []byte, next parse.Context, atEnd bool, err error) {
	for {
		n, err := f.ReadAt(buffer, f.offset)
		atEnd = err == io.EOF
		if err != nil && !atEnd {
			return nil, "", false, err
		}
		if f.wasTruncated() { // after the read, so that the read was of the same content
			return nil, "", false, errTruncated
		}
		data := buffer[:n]
		if end := f.offset + int64(n); end > f.size || atEnd && end != f.size {
			f.size, f.lastGrowth, ended = end, time.Now(), false
		}
		if f.offset == 0 {
			f.ignored, err = isNotText(data, options.Encoding)
			if f.ignored {
				return nil, "", true, err
			}
			f.unreadStart = append(f.unreadStart[:0], data[:min(n, fingerprintBytes)]...)
		}
		// A power cut leaves zeros, and so does a writer that keeps its offset across a truncation.
		if zeros := n - len(bytes.TrimLeft(data, "\x00")); zeros > 0 && options.Encoding == "" {
			return data[:zeros], f.context, false, nil
		}
		flow := parse.Flowing
		if atEnd && (ended || f.wasSavedWhole() && time.Since(f.lastGrowth) >= savedAfter) {
			flow = parse.Ended
		} else if atEnd && (f.closeAfterIdle > 0 || time.Since(f.lastGrowth) >= quietAfter) {
			flow = parse.Quiet
		}
		options.Context = f.context
		n, next = parse.Cut(data, options, flow)
		if n > 0 || atEnd || len(buffer) >= parse.CutBytes {
			return data[:n], next, atEnd, nil
		}
		buffer = make([]byte, min(2*len(buffer), parse.CutBytes))
	}
}

// isNotText gives no error for a compressed file, which is what rotation makes of one that was read.
func isNotText(start []byte, encoding string) (bool, error) {
	const binaryRuns = 8 // of zeros; a serial line's noise or a power cut leaves fewer
	start = start[:min(len(start), 1<<10)]
	switch packing, _, foreign := unpack.Sniff(bytes.NewReader(start)); {
	case packing != unpack.Plain, foreign != nil:
		return true, nil
	case encoding == "" && len(bytes.FieldsFunc(start, func(r rune) bool { return r == 0 })) > binaryRuns:
		return true, errors.New("it is not text: leave it out with exclude, or if it is UTF-16, set encoding")
	}
	return false, nil
}

// advance moves past records, and returns the positions to store with them.
func (f *file) advance(records []byte, next parse.Context) []store.Position {
	if f.offset > 0 {
		f.earlier = append(slices.Delete(f.earlier, 0, max(0, len(f.earlier)+1-maxEarlier)), f.checkpoint)
	}
	_, _ = f.digest.Write(records)
	f.checkpoint = checkpoint{f.offset + int64(len(records)), f.digest.Sum64(), next}
	f.head = append(f.head, records[:min(len(records), fingerprintBytes-len(f.head))]...)
	f.tail = append(f.tail, records[max(0, len(records)-fingerprintBytes):]...)
	f.tail = slices.Delete(f.tail, 0, max(0, len(f.tail)-fingerprintBytes))
	return f.positionUpdates(f.encode())
}

func (f *file) positionUpdates(value []byte) []store.Position {
	positions := []store.Position{{Name: f.name, Value: value}}
	if f.replaces != "" {
		positions, f.replaces = append(positions, store.Position{Name: f.replaces}), ""
	}
	return positions
}

func cannotFollow(path string, err error) error {
	if err == nil {
		return nil
	}
	if failed, ok := errors.AsType[*os.PathError](err); ok {
		err = failed.Err
	}
	return fmt.Errorf("cannot follow %s: %w", path, err)
}
