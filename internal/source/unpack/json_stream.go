package unpack

import (
	"bytes"
	"io"
)

// SplitJSONStream puts a line feed between JSON objects that follow one another with nothing between them, as in
// Fluent Bit's json_stream. It looks only at the first line, and only if that starts with an object.
func SplitJSONStream(r io.Reader) io.Reader { return &jsonStream{source: r} }

type jsonStream struct {
	source io.Reader
	split  bytes.Buffer // what has been read from source, and not passed on yet
	err    error        // of source, to be passed on after that

	isOver              bool // the rest needs no splitting
	hasObject, hasKey   bool
	depth               int
	inString, isEscaped bool
}

func (s *jsonStream) Read(p []byte) (int, error) {
	if s.split.Len() > 0 {
		return s.split.Read(p)
	} else if s.err != nil {
		return 0, s.err
	}
	n, err := s.source.Read(p)
	copied := 0
	for i := 0; i < n && !s.isOver; i++ {
		if s.startsNextObject(p[i]) {
			s.split.Write(p[copied:i])
			s.split.WriteByte('\n')
			copied = i
		}
	}
	if s.split.Len() == 0 {
		return n, err
	}
	s.split.Write(p[copied:n])
	s.err = err
	return s.split.Read(p)
}

func (s *jsonStream) startsNextObject(c byte) (starts bool) {
	switch {
	case c == '\n', s.depth == 0 && c != '{' && c != ' ':
		s.isOver = true
	case s.isEscaped:
		s.isEscaped = false
	case s.inString:
		s.inString, s.isEscaped = c != '"', c == '\\'
	case c == '"':
		s.inString = true
	case c == '{':
		starts = s.depth == 0 && s.hasObject
		s.depth, s.hasObject = s.depth+1, true
	case c == '}':
		s.depth--
	case s.depth == 1 && c > ' ' && !s.hasKey:
		s.isOver = true // {main} {worker} is text
	}
	s.hasKey = s.hasKey || s.inString
	return starts && s.hasKey
}
