package parse

import (
	"bytes"
	"strings"

	"edgelog/internal/parse/lex"
	"edgelog/internal/parse/prefix"
	"edgelog/internal/parse/stamp"
	"edgelog/store/record"
)

// A wrapper is a way in which a container runtime writes each line that a program prints.
type wrapper uint8

const (
	noWrapper      wrapper = iota
	criWrapper             // 2026-07-01T10:00:00Z stdout F text
	composeWrapper         // web-1  | text
	dockerWrapper          // {"log":"text\n","stream":"stdout","time":"…"}
)

// A wrappedLine is the places of such a line's pieces.
type wrappedLine struct {
	wrapper
	sourceStart, sourceEnd int // of the stream or the container, whose lines may continue each other
	start, end             int // of the program's text
	isPartial              bool
}

func (w *wrappedLine) source(line []byte) []byte { return line[w.sourceStart:w.sourceEnd] }

// read reads a line as one that has a given wrapper.
func (w *wrappedLine) read(line []byte, of wrapper) bool {
	switch of {
	case criWrapper:
		return w.readCRI(line)
	case composeWrapper:
		return w.readCompose(line)
	}
	return w.readDocker(line)
}

// readText finds the wrapper of a line that is not JSON.
func (w *wrappedLine) readText(line []byte) bool {
	return w.readCRI(line) || w.readCompose(line) && w.isSurelyCompose(line)
}

func (w *wrappedLine) readCRI(line []byte) bool {
	if len(line) < len("2006-01-02T15:04:05Z stdout F") || line[10] != 'T' {
		return false
	}
	source := bytes.IndexByte(line, ' ') + 1
	tag := source + len("stdout ")
	if source == 0 || tag >= len(line) || string(line[source:tag]) != "stdout " && string(line[source:tag]) != "stderr " {
		return false
	}
	*w = wrappedLine{criWrapper, source, tag - 1, min(tag+len("F "), len(line)), len(line), line[tag] == 'P'}
	return (line[tag] == 'F' || w.isPartial) && (tag+1 == len(line) || line[tag+1] == ' ') && stamp.Length(line) == source-1
}

func (w *wrappedLine) readCompose(line []byte) bool {
	start := lex.ColourEnd(line, 0)
	end := start + lex.Run(line[start:], lex.KeyBytes)
	bar := end
	for bar < len(line) && line[bar] == ' ' {
		bar++
	}
	if end == start || bar == end || bar == len(line) || line[bar] != '|' || !lex.Letters.Has(line[start]) {
		return false
	}
	text := lex.ColourEnd(line, bar+1)
	if text < len(line) && line[text] == ' ' {
		text++
	}
	*w = wrappedLine{composeWrapper, start, end, text, len(line), false}
	return true
}

// isSurelyCompose tells compose's prefix from a table's first column. Its name ends with a replica's number,
// or a record with a stamp follows.
func (w *wrappedLine) isSurelyCompose(line []byte) bool {
	name, text := w.source(line), line[w.start:]
	if service := bytes.TrimRight(name, "0123456789"); len(service) < len(name) && (bytes.HasSuffix(service, []byte{'-'}) || bytes.HasSuffix(service, []byte{'_'})) {
		return true
	}
	var m prefix.Match
	return record.ParseLevel(lex.Borrow(name)) == record.NoLevel &&
		(isJSONLine(text) || m.Find(text, 0) && m.Text(text, prefix.Time) != nil && !bytes.Contains(text[:m.End], []byte{'|'}))
}

const dockerStart, dockerStream = `{"log":"`, `","stream":"`

func (w *wrappedLine) readDocker(line []byte) bool {
	// Docker splits a longer line. Shippers strip the line end from shorter ones, so its lack alone says nothing.
	const pieceBytes = 16 << 10
	if !bytes.HasPrefix(line, []byte(dockerStart)) || line[len(line)-1] != '}' {
		return false
	}
	end := closingQuote(line, len(dockerStart), []byte{'"'})
	source := end + len(dockerStream)
	if source+len("stdout") > len(line) || string(line[end:source]) != dockerStream {
		return false
	}
	*w = wrappedLine{dockerWrapper, source, source + len("stdout"), len(dockerStart), end, false}
	w.isPartial = end-w.start >= pieceBytes && !bytes.HasSuffix(line[:end], []byte(`\n`))
	return true
}

// An innerText is what a program printed, and where each of its bytes is in the record that wraps it.
type innerText struct {
	text       []byte
	places     []uint32 // one for each byte, and one for the end
	isTextOnly bool     // places are not wanted
	pieces     int
	lastPiece  int // where it starts
}

func (t *innerText) reset() { t.text, t.places, t.pieces = t.text[:0], t.places[:0], 0 }

// add appends the text of one wrapped line, which is from start to end in outer. If it is escaped, as JSON
// strings are, that is undone.
func (t *innerText) add(outer []byte, start, end int, isEscaped bool) {
	t.places, t.pieces, t.lastPiece = t.places[:min(len(t.places), len(t.text))], t.pieces+1, len(t.text)
	for at := start; at < end; {
		plain := outer[at:end]
		if length := bytes.IndexByte(plain, '\\'); isEscaped && length >= 0 && at+length+1 < end {
			plain = plain[:length]
		}
		t.text = append(t.text, plain...)
		for i := 0; i < len(plain) && !t.isTextOnly; i++ {
			t.places = append(t.places, uint32(at+i))
		}
		if at += len(plain); at < end {
			at = t.addEscape(outer[:end], at)
		}
	}
	t.places = append(t.places, uint32(end))
}

// addEscape appends what the escape at a place stands for, and returns its end.
func (t *innerText) addEscape(outer []byte, at int) (end int) {
	if short := strings.IndexByte(shortEscapes, outer[at+1]); short >= 0 {
		t.text, end = append(t.text, shortEscaped[short]), at+len(`\n`)
	} else {
		s := scanner{line: outer, unescaped: t.text}
		end, t.text = max(at+1, s.unescapeRune(at)), s.unescaped
	}
	for len(t.places) < len(t.text) && !t.isTextOnly {
		t.places = append(t.places, uint32(at))
	}
	return end
}

// endLine gives the last piece a line end, unless it has one.
func (t *innerText) endLine() {
	if !bytes.HasSuffix(t.text[t.lastPiece:], []byte{'\n'}) {
		t.text, t.places = append(t.text, '\n'), append(t.places, t.places[len(t.places)-1])
	}
}

// trimmed leaves off the last line end.
func (t *innerText) trimmed() []byte { return bytes.TrimRight(t.text, "\r\n") }

// addLines appends the text of a record's wrapped lines, which a framer has joined.
func (t *innerText) addLines(outer []byte, of wrapper, lineEnd byte) {
	var w wrappedLine
	for start := 0; start < len(outer); {
		line, _, _ := bytes.Cut(outer[start:], []byte{lineEnd})
		next := start + len(line) + 1
		if t.pieces > 0 && !w.isPartial {
			t.endLine()
		}
		if line = bytes.TrimSuffix(line, []byte{'\r'}); !w.read(line, of) { // a line within a source's message
			w = wrappedLine{end: len(line)}
		}
		t.add(outer, start+w.start, start+w.end, w.wrapper == dockerWrapper)
		start = next
	}
}
