package manifest

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"

	bolt "go.etcd.io/bbolt"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
	"edgelog/internal/vfs"
)

const catalogVersion = 2

var (
	segmentsBucket = []byte("segments")
	devicesBucket  = []byte("cold devices")
	stateBucket    = []byte("state")
	stateKey       = []byte("state")
	countersKey    = []byte("history")
)

// A catalog stores versions in its file. The manifest's mutex guards it.
type catalog struct {
	catalogFile
	unsaved map[segment.ID]bool // the entries that the file may have wrong, since a save failed
}

type catalogState struct {
	Version      int    `json:"version"`
	Sealed       uint32 `json:"sealed"`
	Segments     int    `json:"segments"` // so that a damaged page cannot lose one unnoticed
	NeedsListing bool   `json:"unlisted"`
}

// catalogContents is what the file holds.
type catalogContents struct {
	catalogState
	segments map[segment.ID]*Segment
	counters savedCounters
}

// openCatalog writes nothing. A catalog that is missing or damaged is empty, and marked as lost.
func openCatalog(file catalogFile, log *slog.Logger) (*catalog, catalogContents, error) {
	c := &catalog{catalogFile: file, unsaved: map[segment.ID]bool{}}
	var contents catalogContents
	err := c.view(contents.load)
	if err == nil {
		return c, contents, nil
	}
	if err = errors.Join(err, c.close()); errors.Is(err, pack.ErrDamaged) {
		log.Error("rebuilding the catalog", "error", err)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, contents, fmt.Errorf("%s: %w", file.path, err)
	}
	file.lost = true
	c.catalogFile = file
	return c, catalogContents{segments: map[segment.ID]*Segment{}}, nil
}

func (c *catalogContents) load(tx *bolt.Tx) error {
	defer vfs.ReleasePages(tx)
	if err := unpackJSON(tx.Bucket(stateBucket).Get(stateKey), &c.catalogState); err != nil {
		return err
	}
	if c.Version > catalogVersion {
		return fmt.Errorf("catalog format %d: %w", c.Version, pack.ErrNewerFormat)
	}
	if packed := tx.Bucket(stateBucket).Get(countersKey); packed != nil {
		if err := unpackJSON(packed, &c.counters); err != nil {
			return err
		}
	}
	c.segments = map[segment.ID]*Segment{}
	directoryKeys := map[string]bool{}
	err := tx.Bucket(segmentsBucket).ForEach(func(key, value []byte) error {
		seg := new(Segment)
		if err := unpackJSON(value, seg); err != nil {
			return err
		}
		if c.segments[seg.ID] != nil || string(key) != seg.ID.String() { // keys have no checksum
			return pack.Damaged("the catalog lists a segment wrongly")
		}
		if seg.Object != nil && seg.Object.Borrowed { // format 1 has no origins
			seg.Origin = seg.ForeignOrigin()
		}
		c.segments[seg.ID] = seg
		if seg.CountedIn != "" {
			directoryKeys[seg.CountedIn] = true
		}
		return nil
	})
	if err != nil {
		return err
	}
	if len(c.segments) != c.Segments {
		return pack.Damaged("the catalog is incomplete")
	}
	return verifyDirectories(tx, directoryKeys)
}

// save brings the file from one version to another, in one transaction.
func (c *catalog) save(before, after *Version, changed directories, counters savedCounters) error {
	entries := make(map[segment.ID]*Segment, after.Len())
	for seg := range after.All() {
		entries[seg.ID] = seg
	}
	c.noteDifferences(before, entries)
	state := catalogState{Version: catalogVersion, Sealed: after.Sealed, Segments: after.Len(), NeedsListing: after.NeedsListing}
	err := c.update(func(tx *bolt.Tx) error {
		err := errors.Join(tx.Bucket(stateBucket).Put(stateKey, packJSON(&state)), tx.Bucket(stateBucket).Put(countersKey, packJSON(&counters)))
		for id := range c.unsaved {
			if key, seg := []byte(id.String()), entries[id]; seg == nil {
				err = errors.Join(err, tx.Bucket(segmentsBucket).Delete(key))
			} else {
				err = errors.Join(err, tx.Bucket(segmentsBucket).Put(key, packJSON(seg)))
			}
		}
		return errors.Join(err, saveDirectories(tx.Bucket(devicesBucket), after, changed))
	})
	if err != nil { // the transaction may or may not have landed, so its entries stay unsaved
		return fmt.Errorf("writing the catalog: %w", err)
	}
	clear(c.unsaved)
	return nil
}

func (c *catalog) noteDifferences(before *Version, after map[segment.ID]*Segment) {
	unchanged := make(map[segment.ID]bool, len(after))
	for seg := range before.All() {
		if after[seg.ID] == seg && !c.lost {
			unchanged[seg.ID] = true
		} else {
			c.unsaved[seg.ID] = true
		}
	}
	for id := range after {
		if !unchanged[id] {
			c.unsaved[id] = true
		}
	}
}

// CheckCatalog verifies the catalog's pages and all that it lists.
func (m *Manifest) CheckCatalog() error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	err := m.catalog.view(func(tx *bolt.Tx) error {
		if err := vfs.CheckBolt(tx.DB()); err != nil {
			return err
		}
		return new(catalogContents).load(tx)
	})
	if err != nil {
		return fmt.Errorf("%s: %w; restart edgelog to rebuild it", m.catalog.path, err)
	}
	return nil
}
