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
	// edgeBytes of a file's start and of its latest records are kept, to notice a copy and a truncation.
	edgeBytes = 256
	// maxEarlier points let a copy that was made just before a truncation resume near its end.
	maxEarlier = 16
)

// A file is one that is open and followed.
type file struct {
	place
	*os.File
	identity identity
	device   string
	replaces string       // a position to forget when this one is stored
	digest   *xxh3.Hasher // of the bytes before offset
	head     []byte
	tail     []byte // the bytes just before offset
	glimpse  []byte // at offset 0: the first of the bytes that wait there
	marked   bool   // at offset 0: it has a position all the same

	size    int64
	begun   time.Time // when reading began at its start; zero if it was resumed
	grew    time.Time
	due     time.Time     // when to read it next; zero if only on news
	retire  time.Duration // if it matches no glob any more, the silence after which it is closed
	ignored bool          // it holds no text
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
	f := &file{File: handle, identity: identify(info), size: info.Size(), grew: now, due: now}
	f.path, f.inode = path, f.identity.inode
	f.startOver()
	return f, nil
}

func (f *file) startOver() {
	f.name, f.point, f.earlier, f.begun = newName(), point{}, nil, time.Now()
	f.digest, f.head, f.tail, f.ignored = xxh3.New(), nil, nil, false
	f.glimpse, f.marked = nil, false
}

// subject is what the file's problems are filed under.
func (f *file) subject() string { return fmt.Sprint(f.identity) }

// resume goes on from a place, if the file holds the bytes that it covers.
func (f *file) resume(p *place) bool {
	found, digest := p.furthestIn(f, f.size)
	if digest == nil {
		return false
	}
	edge := min(found.offset, edgeBytes)
	f.name, f.origin, f.point, f.digest, f.begun = p.name, p.origin, found, digest, time.Time{}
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
		known = f.glimpse
	}
	data := make([]byte, len(known))
	n, err := f.ReadAt(data, at)
	return (err == nil || err == io.EOF) && !bytes.Equal(data[:n], known)
}

// wasSavedWhole tells a file that may just lack its last line end from a log whose writer flushes
// in blocks, and so stops in the middle of lines.
func (f *file) wasSavedWhole() bool { return f.grew.Sub(f.begun) < savedAfter && f.size%512 != 0 }

var errTruncated = errors.New("the file was truncated")

// next returns the whole records after the offset, which are in buffer unless one is longer. It adds
// what it learns to options, and says whether it has come to the end of the file.
func (f *file) next(buffer []byte, options *parse.Options, ended bool) (records []byte, next parse.Context, atEnd bool, err error) {
	for {
		n, err := f.ReadAt(buffer, f.offset)
		if atEnd = err == io.EOF; err != nil && !atEnd {
			return nil, "", false, err
		}
		if f.wasTruncated() { // after the read, so that the read was of the same content
			return nil, "", false, errTruncated
		}
		data := buffer[:n]
		if end := f.offset + int64(n); end > f.size || atEnd && end != f.size {
			f.size, f.grew, ended = end, time.Now(), false
		}
		if f.offset == 0 {
			if f.ignored, err = isNotText(data, options.Encoding); f.ignored {
				return nil, "", true, err
			}
			f.glimpse = append(f.glimpse[:0], data[:min(n, edgeBytes)]...)
		}
		// A power cut leaves zeros, and so does a writer that keeps its offset across a truncation.
		if zeros := n - len(bytes.TrimLeft(data, "\x00")); zeros > 0 && options.Encoding == "" {
			return data[:zeros], f.context, false, nil
		}
		flow := parse.Flowing
		if atEnd && (ended || f.wasSavedWhole() && time.Since(f.grew) >= savedAfter) {
			flow = parse.Ended
		} else if atEnd && (f.retire > 0 || time.Since(f.grew) >= quietAfter) {
			flow = parse.Quiet
		}
		options.Context = f.context
		if n, next = parse.Cut(data, options, flow); n > 0 || atEnd || len(buffer) >= parse.CutBytes {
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
		f.earlier = append(slices.Delete(f.earlier, 0, max(0, len(f.earlier)+1-maxEarlier)), f.point)
	}
	_, _ = f.digest.Write(records)
	f.point = point{f.offset + int64(len(records)), f.digest.Sum64(), next}
	f.head = append(f.head, records[:min(len(records), edgeBytes-len(f.head))]...)
	f.tail = append(f.tail, records[max(0, len(records)-edgeBytes):]...)
	f.tail = slices.Delete(f.tail, 0, max(0, len(f.tail)-edgeBytes))
	return f.position(f.encode())
}

func (f *file) position(value []byte) []store.Position {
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
