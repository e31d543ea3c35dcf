package manifest

import (
	"iter"
	"strconv"
	"time"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
	"edgelog/store/record"
)

// The catalog keeps the devices of the segments that are only cold, so that listing them needs no
// network. A directory for each segment would be too large, and nothing can be taken out of a joined
// one. So there is one for each cohort: the segments of a stream that expire together. If only some of
// them leave, the directory goes, and the rest are counted again from their objects.

// directories are by their key in the catalog.
type directories map[string]segment.Directory

// ColdEntries gathers entries for segments that are to be only cold, with what must be known of their
// devices. That takes reading each segment, so it is done before the edit.
type ColdEntries struct {
	segments    []*Segment
	directories directories
	packer      pack.Packer
}

// A DeviceSource is any copy of a segment, such as a segment.Reader.
type DeviceSource interface {
	Devices() (segment.Directory, error)
}

// Add makes an entry like seg, but with no local file.
func (c *ColdEntries) Add(seg *Segment, cohort time.Duration, source DeviceSource) error {
	devices, err := source.Devices()
	if err != nil {
		return err
	}
	entry := seg.withoutFile()
	if entry.NewFilter, err = filterOf(devices); err != nil {
		return err
	}
	if n := len(c.segments); n > 0 { // a restore adds thousands, which are mostly alike
		previous := c.segments[n-1].NewFilter
		if union := nearUnion(previous, entry.NewFilter); union != nil {
			copy(previous, union)
			entry.NewFilter = previous
		}
	}
	entry.DirectoryKey = seg.Stream + "/" + strconv.FormatInt(cohort.Milliseconds(), 10)
	if earlier := c.directories[entry.DirectoryKey]; earlier != nil {
		if devices, err = segment.Join(&c.packer, earlier, devices); err != nil {
			return err
		}
	}
	if c.directories == nil {
		c.directories = directories{}
	}
	c.segments, c.directories[entry.DirectoryKey] = append(c.segments, entry), devices
	return nil
}

// AddUncounted is Add for a segment whose devices cannot be read now. It will be among the Uncounted.
func (c *ColdEntries) AddUncounted(seg *Segment) { c.segments = append(c.segments, seg.withoutFile()) }

func (s *Segment) withoutFile() *Segment {
	entry := *s
	entry.FileBytes, entry.Index, entry.DirectoryKey = 0, segment.Extent{}, ""
	return &entry
}

// PutCold enters those of the entries that are still wanted. An edit takes one such call.
func (e *Edit) PutCold(entries *ColdEntries, isWanted func(*Segment) bool) {
	var wanted []*Segment
	outdated := map[string]bool{} // the directories that count a segment which is not entered
	for _, seg := range entries.segments {
		if isWanted(seg) {
			wanted = append(wanted, seg)
		} else {
			outdated[seg.DirectoryKey] = true
		}
	}
	e.directories = directories{}
	for _, seg := range wanted {
		if outdated[seg.DirectoryKey] {
			seg = seg.withoutFile()
		} else if seg.DirectoryKey != "" {
			e.directories[seg.DirectoryKey] = entries.directories[seg.DirectoryKey]
		}
		e.Put(seg)
	}
}

// Uncounted lists the segments that are only cold and whose devices are in no directory.
func (v *Version) Uncounted() iter.Seq[*Segment] {
	return func(yield func(*Segment) bool) {
		for seg := range v.Within(func(chunk *Chunk) bool { return chunk.Uncounted > 0 }) {
			if !seg.IsLocal() && seg.DirectoryKey == "" && !yield(seg) {
				return
			}
		}
	}
}

// UncountedRecords counts the records of the Uncounted segments of one stream, or of all if that is empty.
func (v *Version) UncountedRecords(stream string) (records int64) {
	for _, chunk := range v.Chunks() {
		if record.IsAskedFor(chunk.Stream, stream) {
			records += chunk.Uncounted
		}
	}
	return records
}
