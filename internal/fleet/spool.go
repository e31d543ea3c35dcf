package fleet

import (
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"edgelog/internal/storage/scan"
	"edgelog/internal/text/units"
)

const (
	spoolMemoryBytes = 32 << 10  // a longer reply goes to a file
	maxReplyBytes    = 256 << 20 // of one gateway
	maxSpooledBytes  = 4 << 30   // of all the replies that are being read
)

// A spoolFolder is where replies wait for their scan.
type spoolFolder struct {
	path string
	used atomic.Int64
}

// A spool holds the bytes of one reply. Once written, it may be read from several goroutines.
type spool struct {
	folder *spoolFolder
	memory []byte   // the start
	file   *os.File // the rest; it has no name
	size   int64
}

func (s *spool) Write(data []byte) (int, error) {
	s.size += int64(len(data))
	switch total := s.folder.used.Add(int64(len(data))); {
	case s.size > maxReplyBytes:
		return 0, scan.Errorf(scan.Truncated, "it has more than %s to send: narrow the query", units.FormatSize(maxReplyBytes))
	case total > maxSpooledBytes:
		return 0, scan.Errorf(scan.Truncated, "the gateways together have more than %s to send: narrow the query", units.FormatSize(maxSpooledBytes))
	case s.size <= spoolMemoryBytes:
		s.memory = append(s.memory, data...)
		return len(data), nil
	case s.file == nil:
		file, err := os.CreateTemp(s.folder.path, "reply-*.tmp")
		if err != nil {
			return 0, fmt.Errorf("the hub has no place for its reply: %w", err)
		}
		s.file, _ = file, os.Remove(file.Name())
	}
	return s.file.Write(data)
}

func (s *spool) ReadAt(into []byte, offset int64) (n int, err error) {
	inMemory := int64(len(s.memory))
	if n = copy(into, s.memory[min(offset, inMemory):]); n == len(into) {
		return n, nil
	}
	if s.file == nil {
		return n, io.EOF
	}
	more, err := s.file.ReadAt(into[n:], max(offset-inMemory, 0))
	return n + more, err
}

// read gives a copy of some of the bytes.
func (s *spool) read(offset, length int64) ([]byte, error) {
	data := make([]byte, length)
	_, err := s.ReadAt(data, offset)
	return data, err
}

func (s *spool) close() {
	s.folder.used.Add(-s.size)
	if s.size = 0; s.file != nil {
		_ = s.file.Close() // only read
	}
}
