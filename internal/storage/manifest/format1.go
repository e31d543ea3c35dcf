package manifest

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"

	"github.com/zeebo/xxh3"
	bolt "go.etcd.io/bbolt"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
	"edgelog/internal/vfs"
)

// Format 1's catalog has an entry for each cold segment among the local ones, and whole directories of
// devices in a bucket of their own. Open reads it all into memory, and the first save publishes a new
// file in its place. So a power cut leaves the one or the other, and a start that only reads changes nothing.

var format1DevicesBucket = []byte("cold devices")

func (c *catalogContents) loadFormat1(tx *bolt.Tx) error {
	c.format1Directories = directories{}
	for _, seg := range c.segments {
		if seg.DirectoryKey == "" || c.format1Directories[seg.DirectoryKey] != nil {
			continue
		}
		directory := segment.Directory(slices.Clone(tx.Bucket(format1DevicesBucket).Get([]byte(seg.DirectoryKey))))
		vfs.ReleasePages(tx)
		if directory == nil {
			return errNoDirectory
		}
		if err := directory.Verify(); err != nil {
			return err
		}
		c.format1Directories[seg.DirectoryKey] = directory
	}
	return nil
}

// upgradeEntry fills in what format 1 lacks. Equal filters are held once, in a map by their hash.
func upgradeEntry(seg *Segment, filters map[uint64][]byte) {
	if seg.Object != nil && seg.Object.Borrowed {
		seg.Origin = seg.ForeignOrigin()
	}
	if hash := xxh3.Hash(seg.NewFilter); bytes.Equal(filters[hash], seg.NewFilter) {
		seg.NewFilter = filters[hash]
	} else {
		filters[hash] = seg.NewFilter
	}
}

// upgradeCatalog comes before any side file is written that release 0.1.0 would take for damaged. From
// then on, that release refuses the folder.
func (m *Manifest) upgradeCatalog() error {
	if !m.catalog.file.format1 {
		return nil
	}
	return m.saveCatalog(m.Current(), nil)
}

// format1Homes reads plain JSON that has a checksum of its own.
func format1Homes(data []byte) (homes []Home, isSound bool) {
	var file struct {
		Homes    []Home `json:"homes"`
		Checksum uint32 `json:"checksum"`
	}
	if json.Unmarshal(data, &file) != nil {
		return nil, false
	}
	text := "homes"
	for _, home := range file.Homes {
		text += "\x00" + home.Tier + "\x00" + home.Prefix
	}
	return file.Homes, file.Checksum == pack.Checksum([]byte(text))
}

// format1Marks reads a line for each.
func format1Marks(data []byte) (marks Marks, isSound bool) {
	for _, line := range regexp.MustCompile(`(?m)^(taken over )?([0-9a-f]{8})\n`).FindAllSubmatch(data, -1) {
		marks = append(marks, mark{Digits: string(line[2]), TakenOver: line[1] != nil})
	}
	return marks, len(marks) > 0
}
