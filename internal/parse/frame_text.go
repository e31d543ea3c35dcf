package parse

import "bytes"

// joinBytes bounds a text record of several lines. Further lines are records of their own.
const joinBytes = 128 << 10

// nextText takes a line with the stack trace or dump that follows it.
func (f *framer) nextText(end, next int) bool {
	line, other := f.data[f.at:end], &f.heads[0]
	if other == f.head {
		other = &f.heads[1]
	}
	if f.ahead.start == f.at {
		f.head, other = other, f.head
	} else {
		f.head.read(line, f.reading())
	}
	f.ahead.start = -1
	if f.head.style == wrappedStyle {
		return f.nextWrapped(textKind, f.head.wrapped, end, next)
	}
	if f.format == JSON || f.format == Lines || f.head.style == plainStyle && (line[0] == ' ' || line[0] == '\t') {
		return f.takeLine(textKind, end, next)
	}
	t, firstEnd := f.head.trace(line), end
	for start := next; start < len(f.data) || f.flow == Flowing; {
		lineEnd, after, ok := f.lineAt(start)
		if lineEnd-f.at > joinBytes {
			break
		}
		if !ok && f.flow == Flowing {
			return false
		}
		if line = f.data[start:lineEnd]; ok && skipSpace(line, 0) == len(line) {
			start = after
			continue
		}
		if !ok || padding(line) > 0 || f.takeJSON && isJSONLine(line) {
			break
		}
		if other.read(line, f.reading()); other.style != plainStyle || !t.continues(line) {
			f.ahead.start, f.ahead.end, f.ahead.next = start, lineEnd, after
			break
		}
		end, next, start = lineEnd, after, after
	}
	if end == firstEnd {
		return f.takeLine(textKind, end, next)
	}
	return f.take(textKind, end, next)
}

// skipText passes over records of text, to the start of one of the last. Cut has no use for the others.
// A line with a prefix starts a record whatever came before it, unless that was JSON.
func (f *framer) skipText() {
	const linesToTry = 64
	if f.kind != textKind || f.format == JSON || f.has(inArray|inLongLine) || f.hasZeros || f.delimiter != 0 {
		return
	}
	rest := f.data[f.at:]
	if f.takeJSON {
		rest = rest[:f.beforeJSON(rest)]
	}
	end := bytes.LastIndexByte(rest, f.lineEnd())
	for tried := 0; end > 0 && tried < linesToTry; tried++ {
		start := bytes.LastIndexByte(rest[:end], f.lineEnd()) + 1
		line := bytes.TrimSuffix(rest[start:end], []byte{'\r'})
		f.head.read(line, f.reading())
		if skipSpace(line, 0) < len(line) && (f.head.style != plainStyle && !new(wrappedLine).readCompose(line) && f.head.style != wrappedStyle || f.format == Lines) {
			f.advance(f.at + start)
			return
		}
		end = start - 1
	}
}

// beforeJSON measures the start of some lines in which no object opens a line or an array.
func (f *framer) beforeJSON(lines []byte) int {
	for at := 0; ; at++ {
		length := bytes.IndexByte(lines[at:], '{')
		if length < 0 {
			return len(lines)
		}
		at += length
		if before := bytes.TrimRight(lines[:at], " \t\r\n[\x00"+byteOrderMark); len(before) == 0 || bytes.IndexByte(lines[len(before):at], f.lineEnd()) >= 0 {
			return len(before)
		}
	}
}

func isJSONLine(line []byte) bool {
	return bytes.HasPrefix(line, []byte(`{"`)) || bytes.HasPrefix(line, []byte(`[{"`))
}
