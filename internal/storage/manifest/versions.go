package manifest

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"edgelog/internal/storage/segcache"
	"edgelog/internal/storage/segment"
	"edgelog/internal/vfs"
)

// versions keeps the file of a replaced segment for as long as a version that has it is in use.
type versions struct {
	fs      vfs.FS
	files   *segcache.Cache
	current atomic.Pointer[Version]

	mutex    sync.Mutex
	users    map[*Version]int
	obsolete []segment.ID // replaced, but still needed
}

// Current returns the latest version. Its segments' files may go at any time: to read them, use Acquire.
func (m *Manifest) Current() *Version { return m.versions.current.Load() }

// Acquire returns the latest version, and keeps its segments' files and its values in the catalog until Release.
func (m *Manifest) Acquire() *Version {
	vs := &m.versions
	vs.mutex.Lock()
	defer vs.mutex.Unlock()
	v := vs.current.Load()
	vs.users[v]++
	return v
}

// Release ends one Acquire.
func (m *Manifest) Release(v *Version) {
	vs := &m.versions
	vs.mutex.Lock()
	defer vs.mutex.Unlock()
	if vs.users[v]--; vs.users[v] > 0 {
		return
	}
	delete(vs.users, v)
	vs.obsolete = slices.DeleteFunc(vs.obsolete, func(id segment.ID) bool {
		if vs.isNeeded(id) {
			return false
		}
		vs.files.Evict(id)
		_ = vs.fs.Remove(vs.files.Path(id) + segcache.ObsoleteSuffix) // or else the next Open does
		return true
	})
}

func (vs *versions) set(next *Version) {
	vs.mutex.Lock()
	defer vs.mutex.Unlock()
	vs.current.Store(next)
}

// inUse lists the current version and those that were acquired.
func (vs *versions) inUse() []*Version {
	vs.mutex.Lock()
	defer vs.mutex.Unlock()
	return append(slices.Collect(maps.Keys(vs.users)), vs.current.Load())
}

func (vs *versions) isNeeded(id segment.ID) bool {
	for v := range vs.users {
		if v.FindLocal(id) != nil {
			return true
		}
	}
	return false
}

// deleteFiles is for files that the current version no longer has. One that a reader needs is renamed
// for now, so that no later Open can take it for live.
func (vs *versions) deleteFiles(ids []segment.ID) (failures error) {
	for _, id := range ids {
		vs.files.ClearDamage(id)
		isKept, err := vs.keepIfNeeded(id)
		if !isKept {
			vs.files.Evict(id)
			err = vs.fs.Remove(vs.files.Path(id))
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

func (vs *versions) keepIfNeeded(id segment.ID) (isKept bool, err error) {
	vs.mutex.Lock()
	defer vs.mutex.Unlock()
	if !vs.isNeeded(id) {
		return false, nil
	}
	vs.obsolete = append(vs.obsolete, id)
	return true, vs.fs.Rename(vs.files.Path(id), vs.files.Path(id)+segcache.ObsoleteSuffix)
}
