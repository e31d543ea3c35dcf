package store

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// MaxStreams bounds the files that one seal writes.
const MaxStreams = 100

// isStreamName holds for what can name a table in SQL and a folder in a bucket.
func isStreamName(name string) bool {
	const inner = "-."
	const allowed = inner + "_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	return name != "" && len(name) <= 64 && !strings.Contains(inner, name[:1]) && strings.Trim(name, allowed) == ""
}

// CheckStreamName says why a name cannot be a stream's.
func CheckStreamName(name string) error {
	if name != DefaultStream && !isStreamName(name) {
		return fmt.Errorf("%w: %q cannot name a stream: use up to 64 letters, digits, '_', '-' and '.'", ErrInvalid, name)
	}
	return nil
}

// Streams lists, in order, the streams that have records.
func (s *Store) Streams() []string {
	s.view.Lock()
	defer s.view.Unlock()
	names := map[string]bool{}
	for _, seg := range s.segments {
		names[seg.Stream] = true
	}
	for _, h := range s.heads {
		for _, stream := range h.streams {
			names[stream.name] = true
		}
	}
	for i := range s.mounted {
		names[s.mounted[i].Stream] = true
	}
	return slices.Sorted(maps.Keys(names))
}

// admitStreams refuses a stream past MaxStreams, of which one is kept for the default. It needs the writing lock.
func (s *Store) admitStreams(active *head, lots []lot) error {
	var others []string
	for _, l := range lots {
		if l.stream == DefaultStream || active.stream(l.stream) != nil || len(l.blocks) == 0 {
			continue
		}
		if others == nil {
			others = slices.DeleteFunc(s.Streams(), func(name string) bool { return name == DefaultStream })
		}
		if slices.Contains(others, l.stream) {
			continue
		}
		if others = append(others, l.stream); len(others) >= MaxStreams {
			return fmt.Errorf("%w: %q would be one stream more than the %d that a gateway can have: tell devices apart by their id or type, not by stream",
				ErrInvalid, l.stream, MaxStreams)
		}
	}
	return nil
}
