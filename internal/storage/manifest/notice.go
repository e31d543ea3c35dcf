package manifest

import (
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
)

// NoticeFolder, after a home's prefix, starts the names of its notices. No stream's folder starts with a dot.
const NoticeFolder = ".deleting/"

// A Notice is an object that holds a tombstone, as far as that concerns one home.
type Notice struct {
	Object
	Content []byte
	Err     error // why it has none, if its tier would not give it
}

// NoticeIn says where the tombstone's notice in a home is.
func (t *Tombstone) NoticeIn(home Home) Object {
	return Object{Tier: home.Tier, Name: fmt.Sprintf("%s%s%016x", home.Prefix, NoticeFolder, xxh3.HashString(t.Filter))}
}

// NoticeFor makes the notice for a home that has the given segments.
func (t *Tombstone) NoticeFor(home Home, segments []segment.ID) Notice {
	return Notice{Object: t.NoticeIn(home), Content: packJSON(&[]*Tombstone{{Filter: t.Filter, Segments: slices.Sorted(slices.Values(segments))}})}
}

// Tombstone reads the notice.
func (n Notice) Tombstone() (Tombstone, error) {
	if n.Err != nil {
		return Tombstone{}, n.Err
	}
	var told []*Tombstone
	if err := unpackJSON(n.Content, &told); err != nil {
		return Tombstone{}, err
	} else if len(told) != 1 || told[0] == nil {
		return Tombstone{}, pack.Damaged("it is not one deletion")
	}
	slices.Sort(told[0].Segments)
	told[0].Notices = []Object{{Tier: n.Tier, Name: n.Name, Borrowed: n.Borrowed}}
	return *told[0], nil
}
