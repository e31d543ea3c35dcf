package manifest

import (
	"errors"
	"slices"
	"strconv"
	"time"

	bolt "go.etcd.io/bbolt"

	"edgelog/internal/storage/filter"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
	"edgelog/internal/vfs"
)

// The catalog keeps the devices of the segments that are only cold, so that listing them needs no
// network. A directory for each segment would be too large, and nothing can be taken out of a joined
// one. So there is one for each cohort: the segments of a stream that expire together. If only some of
// them leave, the directory goes, and the rest are counted again from their objects.

// maxFilteredDevices keeps a segment's filter in the catalog to 4 KiB.
const maxFilteredDevices = 4096

// directories are by their key in the catalog.
type directories map[string]segment.Directory

// ColdEntries gathers entries for segments that are to be only cold, with what must be known of their
// devices. That takes reading each segment, so it is done before the edit.
type ColdEntries struct {
	segments    []*Segment
	directories directories
	packer      pack.Packer
}

// Add makes an entry like seg, but with no local file. The reader is of any copy of the segment.
func (c *ColdEntries) Add(seg *Segment, cohort time.Duration, reader *segment.Reader) error {
	devices, err := reader.Devices()
	if err != nil {
		return err
	}
	var keys []uint64 // one more than the limit stands for too many
	err = segment.Combine([]segment.Directory{devices}, func(d *segment.Device) error {
		keys = append(keys[:min(len(keys), maxFilteredDevices)], scan.DeviceKey(d.ID))
		return nil
	})
	if err != nil {
		return err
	}
	entry := seg.withoutFile()
	if len(keys) <= maxFilteredDevices {
		entry.DeviceFilter = filter.AppendBloom(nil, keys)
	}
	entry.CountedIn = seg.Stream + "/" + strconv.FormatInt(cohort.Milliseconds(), 10)
	joined, err := segment.Join(&c.packer, c.directories[entry.CountedIn], devices)
	if err != nil {
		return err
	}
	if c.directories == nil {
		c.directories = directories{}
	}
	c.segments, c.directories[entry.CountedIn] = append(c.segments, entry), joined
	return nil
}

// AddUncounted is Add for a segment whose devices cannot be read now. It will be among the Uncounted.
func (c *ColdEntries) AddUncounted(seg *Segment) { c.segments = append(c.segments, seg.withoutFile()) }

func (s *Segment) withoutFile() *Segment {
	entry := *s
	entry.FileBytes, entry.Index, entry.CountedIn = 0, segment.Extent{}, ""
	return &entry
}

// PutCold enters those of the entries that are still wanted. An edit takes one such call.
func (e *Edit) PutCold(entries *ColdEntries, isWanted func(*Segment) bool) {
	var wanted []*Segment
	spoilt := map[string]bool{} // the directories that count a segment which is not entered
	for _, seg := range entries.segments {
		if isWanted(seg) {
			wanted = append(wanted, seg)
		} else {
			spoilt[seg.CountedIn] = true
		}
	}
	e.directories = directories{}
	for _, seg := range wanted {
		if spoilt[seg.CountedIn] {
			seg = seg.withoutFile()
		} else if seg.CountedIn != "" {
			e.directories[seg.CountedIn] = entries.directories[seg.CountedIn]
		}
		e.Put(seg)
	}
}

// Uncounted lists the segments that are only cold and whose devices are in no directory.
func (v *Version) Uncounted() (segments []*Segment) {
	for seg := range v.ColdOnly() {
		if seg.CountedIn == "" {
			segments = append(segments, seg)
		}
	}
	return segments
}

// directoryKeys gives those that count segments of a stream, or of any if that is empty.
func (v *Version) directoryKeys(stream string) map[string]bool {
	keys := map[string]bool{}
	for seg := range v.ColdOnly() {
		if seg.CountedIn != "" && (stream == "" || seg.Stream == stream) {
			keys[seg.CountedIn] = true
		}
	}
	return keys
}

// ErrOutdated means that the catalog has moved on from a version. Try again with the current one.
var ErrOutdated = errors.New("the catalog has changed meanwhile")

// ColdDevices passes on the directories of a version's segments that are only cold, for one stream or
// for all. A directory that cannot be read, or that take refuses, is among the failures.
func (m *Manifest) ColdDevices(v *Version, stream string, take func(segment.Directory) error) (failures []error, err error) {
	tx, err := m.beginRead(v)
	if err != nil || tx == nil { // with no transaction the catalog is lost, and with it those segments
		return nil, err
	}
	defer func() { _ = tx.Rollback() }()
	for key := range v.directoryKeys(stream) {
		err := vfs.Guard(func() error {
			defer vfs.ReleasePages(tx)
			return take(slices.Clone(tx.Bucket(devicesBucket).Get([]byte(key))))
		})
		if err != nil {
			failures = append(failures, err)
		}
	}
	return failures, nil
}

func (m *Manifest) beginRead(v *Version) (*bolt.Tx, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if v.directoryChanges != m.Current().directoryChanges {
		return nil, ErrOutdated
	}
	return m.catalog.begin()
}

// joinDirectories adds to each new directory what the catalog has under its key.
func (c *catalog) joinDirectories(current *Version, added directories) error {
	if len(added) == 0 {
		return nil
	}
	inUse, packer := current.directoryKeys(""), new(pack.Packer)
	return c.view(func(tx *bolt.Tx) (err error) {
		defer vfs.ReleasePages(tx)
		for key, directory := range added {
			if inUse[key] && err == nil {
				added[key], err = segment.Join(packer, tx.Bucket(devicesBucket).Get([]byte(key)), directory)
			}
		}
		return err
	})
}

// saveDirectories stores the changed directories, and deletes those that count no segment.
func saveDirectories(bucket *bolt.Bucket, v *Version, changed directories) error {
	inUse, unused := v.directoryKeys(""), []string{}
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

// verifyDirectories is part of loading. Only a rebuild mends a directory, and without it nothing more
// of its cohort could leave for the cold tier.
func verifyDirectories(tx *bolt.Tx, keys map[string]bool) error {
	for key := range keys {
		directory := segment.Directory(tx.Bucket(devicesBucket).Get([]byte(key)))
		if directory == nil {
			return pack.Damaged("the catalog lacks a directory of devices")
		}
		if err := directory.Verify(); err != nil {
			return err
		}
		vfs.ReleasePages(tx)
	}
	return nil
}
