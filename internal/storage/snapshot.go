package storage

import (
	"fmt"
	"slices"

	"edgelog/internal/storage/head"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segcache"
	"edgelog/internal/storage/segment"
	"edgelog/internal/text/remedy"
)

// A Snapshot is the folder's records at one moment, each either in a head or in a segment.
// The segments' files stay until it is released.
type Snapshot struct {
	Version *manifest.Version
	Heads   head.Snapshot

	manifest *manifest.Manifest
	unpin    func()
}

// Release ends the use of the snapshot.
func (s *Snapshot) Release() {
	s.unpin()
	s.manifest.Release(s.Version)
}

// Snapshot takes one. No lock covers both the manifest and the heads, so it tries again if a seal
// ends between the two.
func (f *Folder) Snapshot() *Snapshot {
	for {
		v := f.Manifest.Acquire()
		heads := f.Heads.Snapshot()
		if f.Manifest.Current().Sealed == v.Sealed {
			heads = heads.After(v.Sealed)
			return &Snapshot{Version: v, Heads: heads, manifest: f.Manifest, unpin: f.Heads.Pin(heads)}
		}
		f.Manifest.Release(v)
	}
}

// OpenLocal opens a segment's file, which stays readable until it is closed even if the segment is replaced.
// It fails with manifest.ErrNoSegment if the segment has no file by now.
func (f *Folder) OpenLocal(id segment.ID) (*segcache.Reader, error) {
	v := f.Manifest.Acquire()
	defer f.Manifest.Release(v)
	seg := v.FindLocal(id)
	if seg == nil {
		return nil, fmt.Errorf("%w %s in the data folder", manifest.ErrNoSegment, id)
	}
	return f.Files.Open(seg.File())
}

// Unsealed returns the records that are not in segments yet.
func (f *Folder) Unsealed() head.Snapshot {
	heads := f.Heads.Snapshot()
	return heads.After(f.Manifest.Current().Sealed)
}

// Streams lists, in order, the streams that have records. It touches no file.
func (f *Folder) Streams() []string {
	var names []string
	for _, part := range f.Heads.Snapshot().Parts {
		names = append(names, part.Stream)
	}
	names = append(names, f.Manifest.Current().Streams()...)
	slices.Sort(names)
	return slices.Compact(names)
}

// ErrHomesLost explains a version whose HomesLost holds.
var ErrHomesLost = fmt.Errorf("the catalog and the list of cold tiers were both lost, so any cold records are left out: "+
	"%s, or if there was none, %s", remedy.NameLostTier, remedy.Repair)

// Losses lists the records that were lost to damage, until a repair accepts that.
func (f *Folder) Losses() (gaps []scan.Gap) {
	for _, loss := range f.Evidence.Losses() {
		gaps = append(gaps, scan.Gap{Cause: scan.Damaged, Detail: loss})
	}
	return gaps
}

// Gaps lists what every answer may lack.
func (f *Folder) Gaps() []scan.Gap {
	gaps := f.Losses()
	if v := f.Manifest.Current(); v.HomesLost() {
		gaps = append(gaps, scan.Gap{Cause: scan.Unlisted, Detail: ErrHomesLost.Error()})
	} else if v.NeedsListing {
		gaps = append(gaps, scan.Gapf(scan.Unlisted, "the catalog was rebuilt and the cold tier has not been listed since, so its records were not read"))
	}
	return gaps
}
