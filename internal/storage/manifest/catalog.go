package manifest

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"sync"

	bolt "go.etcd.io/bbolt"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
	"edgelog/internal/text/remedy"
	"edgelog/internal/vfs"
)

const catalogVersion = 2

var (
	segmentsBucket = []byte("segments") // the local ones
	valuesBucket   = []byte("cold")
	stateBucket    = []byte("state")
	stateKey       = []byte("state")
	countersKey    = []byte("history")
)

// A catalog stores versions in its file. Anyone may call get. All else needs the manifest's mutex.
type catalog struct {
	file      *catalogFile
	unsaved   map[segment.ID]bool // the entries that the file may have wrong, since a save failed
	savedCold *coldList           // what the file's index lists; nil if that is in doubt
	lastValue valueID

	mutex     sync.RWMutex // taken to change unwritten, and to read it without the manifest's mutex
	unwritten map[pieceID][]byte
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
	counters  savedCounters
	segments  map[segment.ID]*Segment // the local ones; in format 1, all
	cold      coldList
	lastValue valueID

	isFormat1          bool
	format1Directories directories
}

// openCatalog writes nothing. A catalog that is missing or damaged is empty, and marked as lost.
func openCatalog(file *catalogFile, log *slog.Logger) (*catalog, *catalogContents, error) {
	contents := new(catalogContents)
	if err := file.view(contents.load); err != nil {
		if err = errors.Join(err, file.release()); errors.Is(err, pack.ErrDamaged) {
			log.Error("rebuilding the catalog", "error", err)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return nil, nil, fmt.Errorf("%s: %w", file.path, err)
		}
		file.lost, contents = true, &catalogContents{segments: map[segment.ID]*Segment{}}
	}
	file.format1 = contents.isFormat1
	c := &catalog{file: file, unsaved: map[segment.ID]bool{}, savedCold: &contents.cold, lastValue: contents.lastValue, unwritten: map[pieceID][]byte{}}
	contents.cold.catalog = c
	return c, contents, nil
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
	err := c.loadSegments(tx)
	if c.isFormat1 = tx.Bucket(valuesBucket) == nil; err == nil && c.isFormat1 {
		err = c.loadFormat1(tx)
	} else if err == nil {
		c.lastValue, err = c.cold.load(tx)
	}
	if err == nil && len(c.segments)+c.cold.len() != c.Segments {
		return pack.Damaged("the catalog is incomplete")
	}
	return err
}

func (c *catalogContents) loadSegments(tx *bolt.Tx) error {
	const releaseEvery = 256
	c.segments = map[segment.ID]*Segment{}
	filters := map[uint64][]byte{}
	return tx.Bucket(segmentsBucket).ForEach(func(key, value []byte) error {
		seg := new(Segment)
		if err := unpackJSON(value, seg); err != nil {
			return err
		}
		if c.segments[seg.ID] != nil || string(key) != seg.ID.String() { // keys have no checksum
			return pack.Damaged("the catalog lists a segment wrongly")
		}
		upgradeEntry(seg, filters)
		if c.segments[seg.ID] = seg; len(c.segments)%releaseEvery == 0 {
			vfs.ReleasePages(tx)
		}
		return nil
	})
}

// save makes the file hold a version, in one transaction. It deletes the values of no version that is in use.
func (c *catalog) save(v *Version, inUse []*Version, counters savedCounters) error {
	isNew, keep := c.file.mustCreate(), map[valueID]bool{indexValue: true}
	for _, used := range append(inUse, v) {
		used.cold.addValuesTo(keep)
	}
	c.forgetUnwritten(keep)
	state := catalogState{Version: catalogVersion, Sealed: v.Sealed, Segments: v.Len(), NeedsListing: v.NeedsListing}
	err := c.file.update(func(tx *bolt.Tx) error {
		err := errors.Join(tx.Bucket(stateBucket).Put(stateKey, packJSON(&state)), tx.Bucket(stateBucket).Put(countersKey, packJSON(&counters)))
		if isNew || v.cold != c.savedCold {
			err = errors.Join(err, putPiece(tx, pieceID{value: indexValue}, v.cold.packIndex()))
		}
		return errors.Join(err, c.putLocal(tx, v, isNew), c.putUnwritten(tx), deleteValues(tx, keep))
	})
	if err != nil { // the transaction may or may not have landed, so all of it stays unsaved
		c.savedCold = nil
		return fmt.Errorf("writing the catalog: %w", err)
	}
	c.savedCold = v.cold
	c.forgetUnwritten(nil)
	clear(c.unsaved)
	return nil
}

func (c *catalog) putLocal(tx *bolt.Tx, v *Version, all bool) (err error) {
	bucket := tx.Bucket(segmentsBucket)
	for id := range c.unsaved {
		err = errors.Join(err, bucket.Delete([]byte(id.String())))
	}
	for _, seg := range v.local {
		if all || c.unsaved[seg.ID] {
			err = errors.Join(err, bucket.Put([]byte(seg.ID.String()), packJSON(seg)))
		}
	}
	return err
}

// CheckCatalog verifies the catalog's pages and all that it lists.
func (m *Manifest) CheckCatalog() error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.catalog.file.lost {
		return nil
	}
	err := m.catalog.file.view(func(tx *bolt.Tx) error {
		if err := vfs.CheckBolt(tx.DB()); err != nil {
			return err
		}
		return new(catalogContents).load(tx)
	})
	if err != nil {
		return fmt.Errorf("%s: %w; %s", m.catalog.file.path, err, remedy.RebuildCatalog)
	}
	return nil
}

// CatalogGrowth is what the catalog may add to the folder when the runs of a directory of devices are next merged.
func (m *Manifest) CatalogGrowth() int64 { return catalogGrowth + m.Current().cold.largestDirectory() }
