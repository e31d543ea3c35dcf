// Package evidence keeps damaged files, and notes on the records that they lost. It deletes no file
// that it has kept.
package evidence

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"edgelog/internal/storage/pack"
	"edgelog/internal/text/remedy"
	"edgelog/internal/vfs"
)

const (
	// lossSuffix ends the name of a note on lost records. While it exists, every answer repeats it.
	lossSuffix = ".lost"
	// Locked starts the name of a note on records that only lack their key. They are not lost, so no repair accepts it.
	Locked = "locked-"
	// acceptedName collects the notes that a repair has shown to the user.
	acceptedName = "accepted.txt"
)

// A Folder is safe for concurrent use.
type Folder struct {
	fs  vfs.FS
	dir string
	log *slog.Logger

	mutex  sync.Mutex
	losses map[string]*loss // by the name of the file that held the records
}

type loss struct {
	text  string
	saved bool
}

func (e *Folder) notePath(name string) string { return filepath.Join(e.dir, name+lossSuffix) }

// Open reads the notes in a folder, which is made only when there is something to keep.
func Open(fsys vfs.FS, dir string, log *slog.Logger) *Folder {
	e := &Folder{fs: fsys, dir: dir, log: log, losses: map[string]*loss{}}
	entries, _ := os.ReadDir(e.dir) // most folders have none
	for _, entry := range entries {
		if name, isNote := strings.CutSuffix(entry.Name(), lossSuffix); isNote {
			text, err := os.ReadFile(e.notePath(name))
			if text = bytes.TrimSpace(text); err != nil || len(text) == 0 {
				text = []byte("records were lost to damage in " + name)
			}
			e.losses[name] = &loss{string(text), true}
		}
	}
	return e
}

// Note reports a loss from now on. If it fails, the note is only in memory, and the damaged file must
// stay for the next start to find.
func (e *Folder) Note(path, text string) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	name := filepath.Base(path)
	if known := e.losses[name]; known == nil || known.text != text {
		e.log.Error(text)
		e.losses[name] = &loss{text: text}
	}
	return e.save(name)
}

func (e *Folder) save(name string) error {
	l := e.losses[name]
	if l == nil || l.saved {
		return nil
	}
	err := e.fs.MakeFolder(e.dir)
	if err == nil {
		err = e.fs.WriteFile(e.notePath(name), []byte(l.text+"\n"))
	}
	l.saved = err == nil
	return err
}

// Keep durably gives a file a second name among the evidence, after any note on it, so that the first
// can go. It replaces no earlier evidence.
func (e *Folder) Keep(path string) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if err := errors.Join(e.save(filepath.Base(path)), e.fs.MakeFolder(e.dir)); err != nil {
		return err
	}
	original, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	first := filepath.Join(e.dir, filepath.Base(path))
	for kept, n := first, 2; ; kept, n = fmt.Sprintf("%s.%d", first, n), n+1 {
		if earlier, err := os.Lstat(kept); err != nil {
			e.log.Warn("keeping a damaged file", "file", path, "as", kept)
			return e.linkOrCopy(path, kept)
		} else if os.SameFile(earlier, original) {
			return e.fs.SyncFolder(e.dir)
		}
	}
}

// linkOrCopy prefers a link, which needs no room and no reading. FAT has none.
func (e *Folder) linkOrCopy(from, to string) error {
	if e.fs.Link(from, to) == nil {
		return e.fs.SyncPath(filepath.Dir(to))
	}
	data, _, err := e.fs.ReadFile(from)
	if errors.Is(err, pack.ErrDamaged) { // it cannot even be opened, so only its name can move
		return errors.Join(e.fs.Rename(from, to), e.fs.SyncFolder(filepath.Dir(to)))
	} else if err != nil {
		return err
	}
	return e.fs.WriteFile(to, data)
}

// Remove deletes a file, but first keeps it if it lost records.
func (e *Folder) Remove(path string) error {
	e.mutex.Lock()
	_, lostRecords := e.losses[filepath.Base(path)]
	e.mutex.Unlock()
	if lostRecords {
		if err := e.Keep(path); err != nil {
			return err
		}
	}
	return e.fs.Remove(path)
}

// Losses lists the losses that the user has not accepted. Deleting a note accepts it too.
func (e *Folder) Losses() (lines []string) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for _, name := range e.openNames() {
		line := e.losses[name].text
		if !isLocked(name) {
			line += "; " + remedy.ARepair.String() + " accepts the loss"
		}
		lines = append(lines, line)
	}
	return lines
}

func isLocked(name string) bool { return strings.HasPrefix(name, Locked) }

func (e *Folder) openNames() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(e.losses)), func(name string) bool {
		_, err := os.Lstat(e.notePath(name))
		return e.losses[name].saved && errors.Is(err, fs.ErrNotExist)
	})
}

// Accept ends the open losses, and returns them.
func (e *Folder) Accept(now time.Time) (lines []string, err error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	names, path := slices.DeleteFunc(e.openNames(), isLocked), filepath.Join(e.dir, acceptedName)
	if len(names) == 0 {
		return nil, nil
	}
	history, _, err := e.fs.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, pack.ErrDamaged) {
		return nil, err
	}
	for _, name := range names {
		lines = append(lines, e.losses[name].text)
		history = fmt.Appendf(history, "%s %s\n", now.UTC().Format(time.RFC3339), e.losses[name].text)
	}
	if err := errors.Join(e.fs.MakeFolder(e.dir), e.fs.WriteFile(path, history)); err != nil {
		return nil, err
	}
	for _, name := range names {
		if err := e.fs.Remove(e.notePath(name)); err != nil {
			return nil, err
		}
		delete(e.losses, name)
	}
	return lines, e.fs.SyncFolder(e.dir)
}

// Withdraw ends the note on records that have turned up after all, if there is one.
func (e *Folder) Withdraw(path string) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	name := filepath.Base(path)
	known := e.losses[name]
	if known == nil {
		return nil
	}
	if err := e.fs.Remove(e.notePath(name)); err != nil {
		return err
	}
	delete(e.losses, name)
	if !known.saved { // the folder may not exist
		return nil
	}
	return e.fs.SyncFolder(e.dir)
}

// Dir is where the files are kept.
func (e *Folder) Dir() string { return e.dir }
