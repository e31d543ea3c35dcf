package parse

import "bytes"

// nextWrapped takes a wrapped line, whose end is given, with those that finish it or hold its stack trace.
func (f *framer) nextWrapped(kind kind, first wrappedLine, end, next int) bool {
	firstLine, firstEnd := f.data[f.at:end], end
	if len(firstLine) > joinBytes {
		return f.takeLine(kind, end, next)
	}
	inner := &f.inner
	inner.isTextOnly = true
	inner.reset()
	inner.add(firstLine, first.start, first.end, first.wrapper == dockerWrapper)
	var t trace
	isOpen, hasTrace := first.isPartial, false
	for start := next; start < len(f.data) || f.flow == Flowing; {
		if !isOpen && !hasTrace {
			text := inner.trimmed()
			if len(text) == 0 || text[0] == ' ' || text[0] == '\t' || isJSONLine(text) {
				break
			}
			f.innerHead.read(text, f.innerReading())
			t, hasTrace = f.innerHead.trace(text), true
		}
		lineEnd, after, ok := f.lineAt(start)
		if lineEnd-f.at > joinBytes {
			break
		}
		if !ok && f.flow == Flowing {
			return false
		}
		var w wrappedLine
		line := f.data[start:lineEnd]
		if !ok || !w.read(line, first.wrapper) || !bytes.Equal(w.source(line), first.source(firstLine)) {
			break
		}
		if start = after; !isOpen {
			inner.reset()
		}
		inner.add(line, w.start, w.end, first.wrapper == dockerWrapper)
		if text := inner.trimmed(); !isOpen && skipSpace(text, 0) == len(text) {
			continue // a blank line belongs to the record only if more of it follows
		} else if !isOpen && !f.continuesTrace(&t, text) {
			break
		}
		end, next, isOpen = lineEnd, after, w.isPartial
	}
	if f.isJoined = end > firstEnd; !f.isJoined {
		return f.takeLine(kind, end, next)
	}
	return f.take(kind, end, next)
}

func (f *framer) continuesTrace(t *trace, text []byte) bool {
	f.innerHead.read(text, f.innerReading())
	return !isJSONLine(text) && f.innerHead.style == plainStyle && t.continues(text)
}

// innerReading says how to read the text within a wrapper.
func (f *framer) innerReading() reading {
	inner := reading{format: Auto, pattern: f.pattern}
	if f.format == Text {
		inner.format = Text
	}
	return inner
}

// readsPayloads reports whether JSON or pairs that follow a prefix are taken apart.
func (f *framer) readsPayloads() bool { return f.unwraps && f.format != Text && f.format != Lines }
