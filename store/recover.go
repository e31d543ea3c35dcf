package store

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"edgelog/store/block"
	"edgelog/store/disk"
	"edgelog/store/pack"
	"edgelog/store/segment"
	"edgelog/store/wal"
)

// recover brings the catalog, the segment files and the logs into agreement. After a clean close it writes nothing.
func (s *Store) recover() error {
	logs, err := wal.List(s.path(logsName))
	if err != nil {
		return err
	}
	if err := s.loadCatalog(); err != nil {
		return err
	}
	if err := s.reconcile(logs); err != nil {
		return err
	}
	for _, serial := range logs {
		if err := s.replay(serial); err != nil {
			return err
		}
	}
	// Only the last head can go on, and only if its log is whole and its records are safe.
	if last := len(s.heads) - 1; last < 0 {
		s.heads = []*head{{serial: s.catalog.Sealed + 1}}
	} else if s.heads[last].unsafe {
		s.heads = append(s.heads, &head{serial: s.heads[last].serial + 1})
	}
	// Finish a seal. Left in place, its log would double the records if they went cold and the catalog was lost.
	if len(logs) > 0 && logs[0] <= s.catalog.Sealed && (logs[len(logs)-1] > s.catalog.Sealed || s.openLog(s.active()) == nil) {
		s.problems.set("log", s.removeLogsUpTo(s.catalog.Sealed), s.options.Log)
	}
	s.findLosses()
	return nil
}

func (s *Store) loadCatalog() error {
	homes, err := readHomes(s.path(homesName))
	if err != nil {
		return err
	}
	path := s.path(catalogName)
	if s.catalog, err = openCatalog(path); errors.Is(err, pack.ErrDamaged) {
		s.options.Log.Error("rebuilding the catalog", "error", err)
		if err = s.setAside(path); err == nil {
			err = fs.ErrNotExist
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		if err = createCatalog(path, catalogState{Version: catalogVersion, Unlisted: len(homes) > 0}); err == nil {
			s.catalog, err = openCatalog(path)
		}
	}
	if err == nil {
		s.catalog.homes, s.catalog.clock = homes, &s.clock
		err = s.loadDoomed()
	}
	return err
}

// A reconciliation decides which segments are live. The files that a seal or merge wrote count only
// once some of its input is gone, since until then there may have been more to write.
type reconciliation struct {
	live    map[segment.ID]*stored
	present map[segment.ID]bool // as a file
	state   catalogState
}

func (s *Store) reconcile(logs []uint32) error {
	r := reconciliation{live: maps.Clone(s.catalog.saved), state: s.catalog.catalogState}
	var err error
	if r.present, err = s.listSegmentFiles(); err != nil {
		return err
	}
	discarded := s.finishDiscards(&r)
	strangers, err := s.describeStrangers(&r)
	if err != nil {
		return err
	}
	// A catalog that missed a seal may have missed merges and uploads too, so it is as good as lost.
	outdated := len(logs) > 0 && logs[0] > r.state.Sealed+1
	if outdated {
		r.state.Sealed, r.state.Unlisted = logs[0]-1, len(s.catalog.homes) > 0
	}
	r.admit(strangers, logs)
	s.problems.set("discard", s.doomReplaced(r.live), s.options.Log)
	for id, seg := range r.live {
		switch {
		case !seg.isLocal() || r.present[id]:
		case seg.isUploaded(): // the transaction that dropped the local copy was lost; listing finds the object again
			delete(r.live, id)
			r.state.Unlisted = true
		case outdated:
			delete(r.live, id)
		default:
			_ = s.files.noteFailure(id, pack.Damaged("the file is missing"))
		}
	}
	s.segments = sortSegments(uncount(slices.Collect(maps.Values(s.catalog.saved)), slices.Collect(maps.Values(r.live))))
	if r.state != s.catalog.catalogState || !maps.Equal(r.live, s.catalog.saved) {
		s.catalog.catalogState = r.state
		s.problems.set("catalog", s.catalog.save(s.segments, r.state, nil), s.options.Log)
	}
	for _, id := range discarded {
		r.present[id] = true
	}
	removed := false
	for id := range r.present {
		if seg := r.live[id]; seg == nil || !seg.isLocal() {
			removed, err = true, errors.Join(err, disk.Remove(id.Path(s.files.dir)))
		}
	}
	if removed {
		return errors.Join(err, disk.SyncFolder(s.files.dir))
	}
	return nil
}

// listSegmentFiles also deletes the files that were half written or retired.
func (s *Store) listSegmentFiles() (map[segment.ID]bool, error) {
	present := map[segment.ID]bool{}
	for _, folder := range []string{logsName, segmentsName} {
		entries, err := os.ReadDir(s.path(folder))
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if id, ok := segment.ParseName(entry.Name()); ok && folder == segmentsName {
				present[id] = true
			} else if strings.HasSuffix(entry.Name(), disk.TempSuffix) || strings.HasSuffix(entry.Name(), retiredSuffix) {
				_ = os.Remove(s.path(folder, entry.Name())) // they only take room
			}
		}
	}
	return present, nil
}

// describeStrangers reads the files that the catalog does not list, and sets the unreadable aside.
func (s *Store) describeStrangers(r *reconciliation) (strangers []*stored, err error) {
	for id := range r.present {
		if r.live[id] != nil {
			continue
		}
		file, err := segment.Describe(id.Path(s.files.dir))
		if errors.Is(err, pack.ErrDamaged) || err == nil && file.ID != id {
			delete(r.present, id)
			err = s.setAside(id.Path(s.files.dir))
		} else if err == nil {
			strangers = append(strangers, newStored(file))
		}
		if err != nil {
			return nil, fmt.Errorf("segment %s: %w", id, err)
		}
	}
	return strangers, nil
}

func (r *reconciliation) admit(strangers []*stored, logs []uint32) {
	isGone := func(id segment.ID) bool { return !r.present[id] }
	for _, seg := range strangers {
		if slices.ContainsFunc(seg.Replaces, isGone) || len(seg.Replaces) == 0 && !slices.Contains(logs, seg.Head) {
			r.state.Sealed = max(r.state.Sealed, seg.Head)
		}
	}
	for _, seg := range strangers {
		if slices.ContainsFunc(seg.Replaces, isGone) || len(seg.Replaces) == 0 && seg.Head <= r.state.Sealed {
			r.live[seg.ID] = seg
		}
	}
	for _, seg := range slices.Collect(maps.Values(r.live)) {
		for _, id := range seg.Replaces {
			delete(r.live, id)
		}
	}
}

// replay reads a log into a head. Of a log whose head was sealed it takes only the keys and positions.
func (s *Store) replay(serial uint32) error {
	path, h := wal.Path(s.path(logsName), serial), &head{serial: serial}
	var identities []uint64
	replayed, err := wal.Replay(path, func(data []byte) error {
		e, err := readEntry(data)
		for i := 0; i < len(e.lots) && err == nil && serial > s.catalog.Sealed; i++ {
			s.replayArrival(h)
			identities, err = s.replayBlock(h, e.lots[i].stream, e.lots[i].parsed[0].Encoded, identities[:0])
		}
		if err != nil {
			return err
		}
		for _, key := range e.keys {
			s.writer.keys.add(key)
		}
		s.writer.positions.update(e.positions)
		return nil
	})
	if err != nil || serial <= s.catalog.Sealed {
		return err
	}
	if replayed.Damaged > 0 {
		s.problems.set("evidence", s.copyAside(path), s.options.Log)
	}
	h.replayed, h.unsafe = &replayed, !replayed.Whole
	s.heads = append(s.heads, h)
	return nil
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
	for row, identity := range identities {
		if identity == 0 {
			continue
		}
		if h.identities.add(identity); s.writer.lateness.isLate(times[row]) {
			h.late++
		}
	}
	// A head's age goes on across restarts, or one that is often restarted would never be sealed.
	if s.addToHead(h, stream, b, times); received.Before(h.since) {
		h.since = received
	}
	return identities, nil
}
