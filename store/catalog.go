package store

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"slices"
	"sync"

	bolt "go.etcd.io/bbolt"

	"edgelog/internal/storage/clock"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
	"edgelog/internal/vfs"
)

const catalogVersion = 2

var (
	segmentsBucket = []byte("segments")
	devicesBucket  = []byte("cold devices") // a directory for each cohort, of the segments that are only cold
	stateBucket    = []byte("state")
	stateKey       = []byte("state")
	historyKey     = []byte("history")
)

// A catalog is the bbolt file that lists the segments. For local ones it only saves opening them
// all: their files are the truth, and Open settles any difference. It alone knows the cold ones.
type catalog struct {
	mutex sync.Mutex // held from reading the store's segments until they are replaced
	catalogFile
	catalogState
	saved          map[segment.ID]*stored // what the file holds
	homes          []Home
	homesSaved     bool
	doomed         []doom
	doomedUnsynced bool

	clock     *clock.Clock
	historian historian
}

type catalogState struct {
	Version  int    `json:"version"`
	Sealed   uint32 `json:"sealed"`   // the newest head that is all in segments
	Segments int    `json:"segments"` // so that a damaged page cannot lose one unnoticed
	Unlisted bool   `json:"unlisted"`
}

func newCatalog(file catalogFile) *catalog {
	return &catalog{catalogFile: file, saved: map[segment.ID]*stored{}, catalogState: catalogState{Version: catalogVersion}}
}

// openCatalog writes nothing. A catalog that is missing or damaged is empty.
func openCatalog(file catalogFile, log *slog.Logger) (*catalog, error) {
	c := newCatalog(file)
	err := c.view(c.load)
	if err == nil {
		return c, nil
	}
	if err = errors.Join(err, c.close()); errors.Is(err, pack.ErrDamaged) {
		log.Error("rebuilding the catalog", "error", err)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s: %w", file.path, err)
	}
	file.lost = true
	return newCatalog(file), nil
}

func (c *catalog) load(tx *bolt.Tx) error {
	defer vfs.ReleasePages(tx)
	if err := unpackJSON(tx.Bucket(stateBucket).Get(stateKey), &c.catalogState); err != nil {
		return err
	}
	if c.Version > catalogVersion {
		return fmt.Errorf("catalog format %d: %w", c.Version, pack.ErrNewerFormat)
	}
	if packed := tx.Bucket(stateBucket).Get(historyKey); packed != nil {
		if err := unpackJSON(packed, &c.historian.history); err != nil {
			return err
		}
	}
	err := tx.Bucket(segmentsBucket).ForEach(func(key, value []byte) error {
		seg := new(stored)
		if err := unpackJSON(value, seg); err != nil {
			return err
		}
		if c.saved[seg.ID] != nil || string(key) != seg.ID.String() { // keys have no checksum
			return pack.Damaged("the catalog lists a segment wrongly")
		}
		if seg.Object != nil && seg.Object.Borrowed { // format 1 has no origins
			seg.Origin = seg.ForeignOrigin()
		}
		c.saved[seg.ID] = seg
		return nil
	})
	if err != nil {
		return err
	}
	if len(c.saved) != c.Segments {
		return pack.Damaged("the catalog is incomplete")
	}
	// Only a rebuild mends these, and without them nothing more can leave for the cold tier.
	for key := range directoriesOf(slices.Collect(maps.Values(c.saved))) {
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

// save makes the file hold the given segments, state and changed directories, in one transaction.
func (c *catalog) save(segments []*stored, state catalogState, changed coldDevices) error {
	live := make(map[segment.ID]*stored, len(segments))
	for _, seg := range segments {
		live[seg.ID] = seg
	}
	state.Version, state.Segments = catalogVersion, len(live)
	update := func(tx *bolt.Tx) error {
		bucket, err := tx.Bucket(segmentsBucket), tx.Bucket(stateBucket).Put(stateKey, packJSON(&state))
		for id := range c.saved {
			if live[id] == nil {
				err = errors.Join(err, bucket.Delete([]byte(id.String())))
			}
		}
		for id, seg := range live {
			if c.saved[id] != seg || c.lost {
				err = errors.Join(err, bucket.Put([]byte(id.String()), packJSON(seg)))
			}
		}
		err = errors.Join(err, tx.Bucket(stateBucket).Put(historyKey, packJSON(new(c.historian.toSave(c.clock.Read())))))
		return errors.Join(err, saveDirectories(tx.Bucket(devicesBucket), segments, changed))
	}
	if err := c.update(update); err != nil {
		// The transaction may or may not have landed, so the next writes or deletes all that it named.
		for id, seg := range live {
			if c.saved[id] != seg {
				c.saved[id] = nil
			}
		}
		return fmt.Errorf("writing the catalog: %w", err)
	}
	c.saved = live
	return nil
}

func (c *catalog) close() error {
	if c == nil {
		return nil
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.closed = true; c.db == nil {
		return nil
	}
	return c.db.Close()
}
