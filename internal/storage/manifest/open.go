package manifest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segcache"
	"edgelog/internal/text/remedy"
	"edgelog/internal/vfs"
	"edgelog/internal/wake"
)

// Open reads the manifest, and finishes the edits that a crash interrupted. It needs the serial numbers
// of the folder's write-ahead logs, oldest first, since those tell whether a seal was finished.
//
// After a clean close it writes nothing. It also writes nothing before it knows that no file is of a
// newer format, and no write that fails stops it.
func Open(options Options, logs []uint32) (*Manifest, error) {
	m := &Manifest{options: options, changed: wake.NewSignal(), rewriteTurn: semaphore.NewWeighted(1)}
	m.versions.fs, m.versions.files, m.versions.users = options.FS, options.Files, map[*Version]int{}

	catalog, listed, err := openCatalog(&catalogFile{fs: options.FS, path: m.path(CatalogName), evidence: options.Evidence}, options.Log)
	if err != nil {
		return nil, err
	}
	m.catalog, m.counters.savedCounters = catalog, listed.counters
	v, err := m.readSideFiles()
	if err == nil {
		err = m.reconcile(v, listed, logs)
	}
	if err != nil {
		return nil, errors.Join(err, catalog.file.close())
	}
	return m, nil
}

// readSideFiles does not fail for damage, but says what follows from it.
func (m *Manifest) readSideFiles() (v *Version, err error) {
	v = &Version{readFilter: m.options.ReadFilter, Retentions: m.counters.Retentions, Expiries: m.counters.Expiries}
	path := m.path(tombstonesName)
	v.Tombstones, err = readList[[]*Tombstone](m.options.FS, path, nil)
	if errors.Is(err, pack.ErrDamaged) || slices.Contains(v.Tombstones, nil) {
		v.Tombstones = nil
		if m.options.Evidence.Note(path, "deleted records may be back, since "+path+" is damaged: "+remedy.DeleteAgain.String()) == nil {
			_ = m.options.Evidence.Remove(path) // or else the next start tries
		}
	} else if err != nil {
		return nil, err
	}

	path = m.path(deletionsName)
	if v.PendingDeletions, err = readList[[]PendingDeletion](m.options.FS, path, nil); errors.Is(err, pack.ErrDamaged) {
		m.options.Problems.Set(deletionsName, fmt.Errorf("%s is damaged, so objects that were to be deleted may stay in the cold tier", path))
	} else if err != nil {
		return nil, err
	}

	v.Homes, m.homesSaved, err = m.readHomes()
	return v, err
}

// removeDrafts deletes the files that were half written or obsolete, which only take room. In the data
// folder itself it goes by name, since the user may keep other things there.
func (m *Manifest) removeDrafts() {
	for _, name := range fileNames {
		if _, err := os.Lstat(m.path(name + vfs.TempSuffix)); err == nil {
			_ = m.options.FS.Remove(m.path(name + vfs.TempSuffix))
		}
	}
	entries, _ := os.ReadDir(m.options.Files.Dir())
	for _, entry := range entries {
		if name := entry.Name(); strings.HasSuffix(name, vfs.TempSuffix) || strings.HasSuffix(name, segcache.ObsoleteSuffix) {
			_ = m.options.FS.Remove(filepath.Join(m.options.Files.Dir(), name))
		}
	}
}

// restoreHomes writes their lost file again from what the catalog knows, unless that is lost too.
func (m *Manifest) restoreHomes(v *Version) {
	for seg := range v.All() {
		if seg.Object != nil && !slices.Contains(v.Homes, seg.Object.Home()) {
			v.Homes = append(v.Homes, seg.Object.Home())
		}
	}
	if !v.HomesLost() {
		_ = m.saveHomes(v.Homes) // or else the next upload or start does
	}
}
