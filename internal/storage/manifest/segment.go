package manifest

import (
	"cmp"
	"fmt"
	"strings"

	"edgelog/internal/storage/filter"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
)

// A Segment is an entry of the manifest. It is never changed: an edit puts a changed copy in its place.
// One that is only cold is decoded anew for each caller, and has no Makeup: see Version.WithMakeups.
type Segment struct {
	segment.Info
	FileBytes int64          `json:"file_bytes,omitempty"` // of the local file; 0 when there is none
	Index     segment.Extent `json:"index,omitzero"`       // in the local file
	Object    *Object        `json:"object,omitempty"`     // set once an upload has started

	// These are for a segment that is only in a cold tier.
	DirectoryKey string       `json:"counted_in,omitempty"` // the catalog's directory that has its devices
	NewFilter    filter.Bloom `json:"filter,omitempty"`     // of its devices, until it has been entered
	filter       valueID      // from then on
}

func segmentOf(file segment.File) *Segment {
	return &Segment{Info: file.Info, FileBytes: file.Size, Index: file.Index}
}

// IsLocal reports that the segment has a file in the folder.
func (s *Segment) IsLocal() bool { return s.FileBytes > 0 }

// IsUploaded reports that the segment has an object which was verified.
func (s *Segment) IsUploaded() bool { return s.Object != nil && s.Object.Size > 0 }

// HasSameCopies reports that another entry of the segment names the same file and the same object.
// Comparing pointers would not do, since a cold segment's entry is unpacked anew each time.
func (s *Segment) HasSameCopies(other *Segment) bool {
	if s.Object == nil || other.Object == nil {
		return s.FileBytes == other.FileBytes && s.Object == other.Object
	}
	return s.FileBytes == other.FileBytes && *s.Object == *other.Object
}

// File describes the local file.
func (s *Segment) File() segment.File {
	return segment.File{Info: s.Info, Size: s.FileBytes, Index: s.Index}
}

// WithObject returns a copy that has another object, or none.
func (s *Segment) WithObject(object *Object) *Segment {
	changed := *s
	changed.Object = object
	return &changed
}

// Source is what a scan needs in order to rule the segment out. It has no Opener, and no filter of devices: see Matcher.
func (s *Segment) Source() scan.Source {
	return scan.Source{Stream: s.Stream, Records: s.Records, Oldest: s.Oldest, Newest: s.Newest}
}

// Describe gives the number and the times of its records, for a message.
func (s *Segment) Describe() string {
	return fmt.Sprintf("%s %s", segment.Records(s.Records), segment.Span(s.Oldest, s.Newest))
}

// compareSegments orders by stream, then by oldest time.
func compareSegments(a, b *Segment) int {
	return cmp.Or(cmp.Compare(a.Stream, b.Stream), cmp.Compare(a.Oldest, b.Oldest), cmp.Compare(a.Head, b.Head), cmp.Compare(a.ID, b.ID))
}

// An Object is a segment's copy in a cold tier.
type Object struct {
	Tier  string `json:"tier"`  // the tier's URL, which holds no keys
	Name  string `json:"name"`  // within the tier
	Size  int64  `json:"size"`  // 0 until the upload is verified
	Index int64  `json:"index"` // bytes at its end that hold the index, so one request reads it

	// Disk is the id of the disk that took the object, in a folder tier whose marker has one.
	Disk string `json:"disk,omitempty"`

	// Encrypted is recorded so that a plain object cannot be passed off in this one's place.
	Encrypted bool `json:"encrypted,omitempty"`

	// Borrowed marks an object that another gateway may still count on, as after a restore that has
	// not taken over. It does not expire, and is never deleted from its tier.
	Borrowed bool `json:"borrowed,omitempty"`
}

// An Address is what tells objects apart.
type Address struct{ Tier, Name string }

// Address returns the object's.
func (o Object) Address() Address { return Address{o.Tier, o.Name} }

// Home returns the home that the object is in.
func (o Object) Home() Home { return Home{o.Tier, o.Name[:strings.IndexByte(o.Name, '/')+1]} }
