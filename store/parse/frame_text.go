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
	if f.ahead == f.at {
		f.head, other = other, f.head
	} else {
		f.head.read(line, f.format, f.pattern)
	}
	f.ahead = -1
	if f.format == JSON || f.format == Lines || f.head.style == plainStyle && (line[0] == ' ' || line[0] == '\t') {
		return f.take(textKind, end, next)
	}
	t := f.head.trace(line)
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
		if !ok || f.takeJSON && isJSONLine(line) {
			break
		}
		if other.read(line, f.format, f.pattern); other.style != plainStyle || !t.continues(line) {
			f.ahead = start
			break
		}
		end, next, start = lineEnd, after, after
	}
	return f.take(textKind, end, next)
}

func isJSONLine(line []byte) bool {
	line = line[markLength(line):]
	return bytes.HasPrefix(line, []byte(`{"`)) || bytes.HasPrefix(line, []byte(`[{"`))
}
