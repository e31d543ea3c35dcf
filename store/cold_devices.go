package store

import (
	"context"
	"errors"
	"slices"
	"strconv"

	bolt "go.etcd.io/bbolt"

	"edgelog/internal/storage/filter"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/pile"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
	"edgelog/internal/vfs"
)

// The catalog keeps the devices of the segments that are only cold, so that listing them needs no
// network. A directory for each segment would be too large, and nothing can be taken out of a joined
// one. So there is one for each cohort, whose segments expire together. If only some of them leave,
// the directory goes and the rest are counted again from their objects.

// maxFilteredDevices keeps a segment's filter in the catalog to 4 KiB.
const maxFilteredDevices = 4096

// coldDevices are directories by their key in the catalog.
type coldDevices = map[string]segment.Directory

// makeCold keeps what must be known of a segment's devices without the network: a filter of them,
// and their directory, which it joins to added.
func (s *Store) makeCold(seg *stored, reader *segment.Reader, added coldDevices, packer *pack.Packer) error {
	own, err := reader.Devices()
	if err != nil {
		return err
	}
	var keys []uint64
	err = segment.Combine([]segment.Directory{own}, func(d *segment.Device) error {
		keys = append(keys[:min(len(keys), maxFilteredDevices)], scan.DeviceKey(d.ID))
		return nil
	})
	if err != nil {
		return err
	}
	if seg.FileBytes, seg.Index = 0, (segment.Extent{}); len(keys) <= maxFilteredDevices {
		seg.Filter = filter.AppendBloom(nil, keys)
	}
	seg.CountedIn = seg.Stream + "/" + strconv.FormatInt(s.cohort(&seg.Info).Milliseconds(), 10)
	added[seg.CountedIn], err = segment.Join(packer, added[seg.CountedIn], own)
	return err
}

func directoriesOf(segments []*stored) map[string]bool {
	keys := map[string]bool{}
	for _, seg := range segments {
		if seg.CountedIn != "" {
			keys[seg.CountedIn] = true
		}
	}
	return keys
}

// uncount returns the segments after a change, less the directories that count one which has left.
func uncount(before, after []*stored) []*stored {
	stays := map[segment.ID]bool{}
	for _, seg := range after {
		stays[seg.ID] = true
	}
	spoilt := directoriesOf(slices.DeleteFunc(slices.Clone(before), func(seg *stored) bool { return stays[seg.ID] }))
	for i, seg := range after {
		if spoilt[seg.CountedIn] {
			after[i] = new(*seg)
			after[i].CountedIn = ""
		}
	}
	return after
}

// joinKnown adds to each directory what the catalog has under its key. It needs the catalog's lock.
func (s *Store) joinKnown(added coldDevices) error {
	inUse, packer := directoriesOf(s.currentSegments()), new(pack.Packer)
	return s.catalog.view(func(tx *bolt.Tx) (err error) {
		defer vfs.ReleasePages(tx)
		for key, directory := range added {
			if inUse[key] && err == nil {
				added[key], err = segment.Join(packer, tx.Bucket(devicesBucket).Get([]byte(key)), directory)
			}
		}
		return err
	})
}

// saveDirectories stores the changed directories and deletes those that count no segment.
func saveDirectories(bucket *bolt.Bucket, segments []*stored, changed coldDevices) error {
	inUse, unused := directoriesOf(segments), []string{}
	err := bucket.ForEach(func(key, _ []byte) error {
		if !inUse[string(key)] {
			unused = append(unused, string(key))
		}
		return nil
	})
	for _, key := range unused {
		err = errors.Join(err, bucket.Delete([]byte(key)))
	}
	for key, directory := range changed {
		err = errors.Join(err, bucket.Put([]byte(key), directory))
	}
	return err
}

// pileCold adds the devices of the segments that are only cold, ends tx, and says which it lacks.
func pileCold(devices *pile.Pile, tx *bolt.Tx, segments []*stored) (incomplete []Gap) {
	if tx == nil { // the catalog is lost, and with it those segments
		return nil
	}
	defer func() { _ = tx.Rollback() }()
	for key := range directoriesOf(segments) {
		err := vfs.Guard(func() error {
			defer vfs.ReleasePages(tx)
			return devices.Add(slices.Clone(tx.Bucket(devicesBucket).Get([]byte(key))))
		})
		if err != nil {
			incomplete = append(incomplete, scan.Gapf(scan.CauseOf(err), "some devices of the cold tier were not read: %v", err))
		}
	}
	var records int64
	for _, seg := range uncounted(segments) {
		records += seg.Records
	}
	if records > 0 {
		incomplete = append(incomplete, scan.Gapf(scan.Unlisted, "the devices of %d cold records are left out until the cold tier is reached to count them again", records))
	}
	return incomplete
}

func uncounted(segments []*stored) []*stored {
	return slices.DeleteFunc(slices.Clone(segments), func(seg *stored) bool { return seg.isLocal() || seg.CountedIn != "" })
}

// Uncounted reports that Devices lacks some cold segments until Recount is called.
func (s *Store) Uncounted() bool { return len(uncounted(s.currentSegments())) > 0 }

// Recount reads the devices of the cold segments that Devices lacks. It does all that it can reach.
func (s *Store) Recount(ctx context.Context) (failure error) {
	const batch = 32 // segments in a transaction
	ctx, done := s.during(ctx)
	defer done()
	packer := new(pack.Packer)
	for segments := range slices.Chunk(uncounted(s.currentSegments()), batch) {
		counted, added := map[*stored]*stored{}, coldDevices{}
		for _, seg := range segments {
			again := *seg
			reader, err := s.openObject(ctx, *seg.Object)
			if err == nil {
				err = s.makeCold(&again, reader.Reader, added, packer)
				reader.Close()
			}
			if err != nil {
				failure = err
			} else {
				counted[seg] = &again
			}
		}
		if err := s.enterCounted(counted, added); err != nil {
			return err
		}
	}
	return failure
}

func (s *Store) enterCounted(counted map[*stored]*stored, added coldDevices) error {
	s.catalog.mutex.Lock()
	defer s.catalog.mutex.Unlock()
	segments, found := slices.Clone(s.currentSegments()), 0
	for i, seg := range segments {
		if again := counted[seg]; again != nil {
			segments[i] = again
			found++
		}
	}
	if found == 0 || found < len(counted) { // one has changed meanwhile, so the next call starts over
		return nil
	}
	return s.replaceSegments(segments, s.catalog.catalogState, added)
}
