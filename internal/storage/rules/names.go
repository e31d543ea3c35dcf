package rules

import (
	"fmt"
	"slices"
	"strings"

	"edgelog/internal/storage/fault"
	"edgelog/store/record"
)

// MaxStreams bounds the files that one seal writes.
const MaxStreams = 100

// CheckStreamName says why a name cannot be a stream's. It must also serve as a table in SQL and a folder in a bucket.
func CheckStreamName(name string) error {
	const notFirst = "-."
	const allowed = notFirst + "_0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	if name == "" || len(name) > 64 || strings.Contains(notFirst, name[:1]) || strings.Trim(name, allowed) != "" {
		return fmt.Errorf("%w: %q cannot name a stream: use up to 64 letters, digits, '_', '-' and '.'", fault.ErrInvalid, name)
	}
	return nil
}

// checkNotOwn refuses a stream that only edgelog writes.
func checkNotOwn(stream string) error {
	if slices.Contains(record.OwnStreams, stream) {
		return fmt.Errorf("%w: only edgelog itself writes to the stream %s: choose another name", fault.ErrInvalid, stream)
	}
	return nil
}

// CheckSender says why a sender may not write to a stream. No sender can start a hidden one, where nobody would
// see its records. But it may write to one that the rules name, or that is among those with records.
func (s *Set) CheckSender(stream string, withRecords func() []string) error {
	if !record.IsHidden(stream) {
		return nil
	}
	isRouted := slices.ContainsFunc(s.Routes, func(route Route) bool { return route.Stream == stream })
	if err := checkNotOwn(stream); err != nil || isRouted || s.streams[stream] != nil || slices.Contains(withRecords(), stream) {
		return err
	}
	return fmt.Errorf("%w: the stream %s would be hidden, since its name starts with _: choose another name, or give it settings first", fault.ErrInvalid, stream)
}
