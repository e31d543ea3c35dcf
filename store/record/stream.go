package record

import "strings"

// The streams that edgelog itself writes. No sender can write to them.
const (
	AlertStream = "_alerts" // each change of an alert's state
	AuditStream = "_audit"
)

// OwnStreams lists the streams that edgelog itself writes.
var OwnStreams = []string{AlertStream, AuditStream}

// IsHidden reports whether a stream is left out of answers, counts and deletions that do not name it.
func IsHidden(stream string) bool { return strings.HasPrefix(stream, "_") }

// IsAskedFor reports whether a stream counts for a question that names the wanted one. A question
// that names none is about every stream that is not hidden.
func IsAskedFor(stream, wanted string) bool {
	return stream == wanted || wanted == "" && !IsHidden(stream)
}
