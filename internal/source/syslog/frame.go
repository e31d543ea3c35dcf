package syslog

import "bytes"

// maxLengthDigits keeps a frame's length within 32 bits.
const maxLengthDigits = 9

// A framer finds the messages in a stream. It takes both framings of RFC 6587: a length and a space
// before each message, or a line feed (for some senders a NUL) after it.
type framer struct {
	counted bool // the sender has used a length, so a number is one even with no priority after it
	scanned int  // bytes of an unfinished line that hold no end
	skip    int  // bytes of a refused message that have yet to come; untilLineEnd if that is unknown
}

const untilLineEnd = -1

// next returns the first message of data, which may be empty, and how many bytes it takes up. It
// takes none if it needs more.
func (f *framer) next(data []byte) (message []byte, taken int) {
	if f.skip > 0 {
		taken = min(f.skip, len(data))
		f.skip -= taken
		return nil, taken
	}
	if f.skip == 0 {
		if length, start := f.header(data); start > 0 {
			if f.counted = true; len(data) < start+length {
				return nil, 0
			}
			return data[start : start+length], start + length
		}
	}
	end := lineEnd(data[f.scanned:])
	switch {
	case end < 0 && f.skip == untilLineEnd:
		return nil, len(data)
	case end < 0:
		f.scanned = len(data)
		return nil, 0
	}
	if end += f.scanned; f.skip == 0 {
		message = data[:end]
	}
	f.scanned, f.skip = 0, 0
	return message, end + 1
}

// header reads the length that data starts with. The message's start is 0 if there is none, or none yet.
func (f *framer) header(data []byte) (length, start int) {
	for i, c := range data {
		switch {
		case '0' <= c && c <= '9' && i < maxLengthDigits && (i > 0 || c != '0'):
			length = length*10 + int(c-'0')
		case c == ' ' && i > 0 && i+1 < len(data) && (data[i+1] == '<' || f.counted):
			f.scanned = 0
			return length, i + 1
		default:
			return 0, 0
		}
	}
	return 0, 0
}

func lineEnd(data []byte) int {
	end := bytes.IndexByte(data, '\n')
	if end >= 0 {
		data = data[:end]
	}
	if nul := bytes.IndexByte(data, 0); nul >= 0 {
		return nul
	}
	return end
}

// refuse passes over the unfinished message that data holds, and over the rest of it as it comes.
func (f *framer) refuse(data []byte) {
	length, start := f.header(data)
	if f.scanned, f.skip = 0, untilLineEnd; start > 0 {
		f.skip = start + length - len(data)
	}
}

// unfinished returns as much of a message as data holds, for when no more is coming.
func (f *framer) unfinished(data []byte) []byte {
	_, start := f.header(data)
	f.scanned = 0
	return data[start:]
}
