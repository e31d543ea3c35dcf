package against

import (
	"bufio"
	"errors"
	"io"
	"os"
)

const spoolBuffer = 16 << 10

// A spool is a scratch file with no name, which goes when it is closed or the process ends.
type spool struct {
	file *os.File
	*bufio.Writer
}

func newSpool(dir string) (*spool, error) {
	file, err := os.CreateTemp(dir, "check-*.tmp")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &spool{file, bufio.NewWriterSize(file, spoolBuffer)}, nil
}

// reader starts from the beginning.
func (s *spool) reader() (*bufio.Reader, error) {
	return bufio.NewReaderSize(io.NewSectionReader(s.file, 0, 1<<62), spoolBuffer), s.Flush()
}

// each visits the spool's entries, which all have one size.
func (s *spool) each(size int, visit func(entry []byte) error) error {
	r, err := s.reader()
	for entry := make([]byte, size); err == nil; {
		if _, err = io.ReadFull(r, entry); err == io.EOF {
			return nil
		} else if err == nil {
			err = visit(entry)
		}
	}
	return err
}

func (s *spool) close() {
	if s != nil {
		_ = s.file.Close() // nothing in it is wanted
	}
}
