package store

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"edgelog/internal/storage/block"
	"edgelog/internal/storage/wal"
)

// replay reads a log into a head. Of a log whose head was sealed it takes only the keys and positions.
func (s *Store) replay(serial uint32) error {
	path, h := wal.Path(s.path(logsName), serial), &head{serial: serial}
	var identities []uint64
	replayed, err := wal.Replay(path, func(logged wal.Entry) error {
		e, err := readEntry(logged.Data)
		if logged.Stranded && slices.ContainsFunc(e.positions, func(p Position) bool { return p.Name != clockPosition }) {
			return nil // its source sends it again, with what was lost before it
		}
		for i := 0; i < len(e.lots) && err == nil && serial > s.catalog.Sealed; i++ {
			s.replayArrival(h)
			identities, err = s.replayBlock(h, e.lots[i].stream, e.lots[i].parsed[0].Encoded, identities[:0])
		}
		if err != nil {
			return err
		}
		for _, key := range e.keys {
			s.writer.keys.Add(key)
		}
		s.writer.positions.update(e.positions)
		return nil
	})
	if err == nil && replayed.Damaged > 0 {
		_ = s.evidence.Note(path, describeLogLoss(path, replayed)) // or else before the log goes
	}
	if err != nil || serial <= s.catalog.Sealed {
		return err
	}
	h.replayed, h.unsafe = &replayed, !replayed.Whole
	s.heads = append(s.heads, h)
	return nil
}

// describeLogLoss dates the damage by the entries around it. Their devices went with them.
func describeLogLoss(path string, replayed wal.Replayed) string {
	var before, after string
	_, _ = wal.Replay(path, func(logged wal.Entry) error { // without the times, the loss is still named
		if logged.Offset < replayed.DamageFrom {
			before = cmp.Or(arrivalOf(logged), before)
		} else if logged.Offset >= replayed.DamageTo && after == "" {
			after = arrivalOf(logged)
		}
		return nil
	})
	when := ""
	switch {
	case before != "" && after != "":
		when = fmt.Sprintf(" that arrived from %s to %s", before, after)
	case before != "":
		when = fmt.Sprintf(" that arrived from %s on", before)
	case after != "":
		when = fmt.Sprintf(" that arrived up to %s", after)
	}
	return fmt.Sprintf("records of any device%s may be lost: %d bytes of %s are damaged", when, replayed.Damaged, path)
}

func arrivalOf(logged wal.Entry) string {
	e, err := readEntry(logged.Data)
	if err != nil || len(e.lots) == 0 {
		return ""
	}
	b, err := block.Parse(e.lots[0].parsed[0].Encoded)
	if err != nil {
		return ""
	}
	var frame block.Frame
	frame.Reset(b)
	return time.Unix(frame.Vector(block.Received)[0], 0).UTC().Format(time.RFC3339)
}

func (s *Store) replayBlock(h *head, stream string, encoded []byte, identities []uint64) ([]uint64, error) {
	b, err := block.Parse(encoded)
	if err != nil {
		return nil, err
	}
	f := &s.writer.frame
	f.Reset(b)
	identities = f.AppendIdentities(identities, s.rules.Load().of(stream).key)
	times, received := f.Vector(block.Time), time.Unix(f.Vector(block.Received)[0], 0)
	if f.Err() != nil {
		return nil, f.Err()
	}
	h.identities.note(times)
	for row, identity := range identities {
		if identity == 0 {
			continue
		}
		if h.identities.Add(identity); s.writer.lateness.isLate(times[row]) {
			h.late++
		}
	}
	// A head's age goes on across restarts, or one that is often restarted would never be sealed.
	if s.addToHead(h, stream, b, times); received.Before(h.since) {
		h.since = received
	}
	return identities, nil
}
