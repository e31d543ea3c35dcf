package parse

import "bytes"

// CutBytes is enough for Cut to make progress: it holds the longest record with what surrounds it.
const CutBytes = MaxRecordBytes + 16

// A Flow says what may follow the bytes in hand.
type Flow uint8

// The flows.
const (
	Flowing Flow = iota // more is coming, so a text record waits for the line after it
	Quiet               // nothing has come for a while: only an unfinished record waits
	Ended
)

// A Context is what reading the rest of an input needs to know of what came before, such as a CSV
// header. It is opaque, printable, and empty at the start of the input.
type Context string

// Cut finds the longest start of data that is whole records. Parse that with options, to which Cut
// adds what it learns from data, and then set options.Context to next:
//
//	n, next := parse.Cut(data, &options, flow)
//	batch := parser.Parse(data[:n], line, options, now)
//	data, line, options.Context = data[n:], line+batch.Lines, next
//
// A length of 0 asks for more bytes. That never happens with CutBytes of them, nor once they have
// Ended. A record that is too long is cut anywhere, and Parse refuses it once.
func Cut(data []byte, options *Options, flow Flow) (length int, next Context) {
	if length = bytes.LastIndexByte(data, '\n') + 1; flow == Ended || length == 0 && len(data) >= CutBytes {
		length = len(data)
	}
	return length, options.Context
}
