package storage_test

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/internal/testkit/parts"
	"edgelog/store"
)

const (
	catalogName = "catalog.db"
	logs        = "wal/"
	segments    = "segments/"
)

func (files image) under(prefix string) (paths []string) {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(path string) bool { return !strings.HasPrefix(path, prefix) })
}

// with returns a copy in which one file is replaced, or deleted if data is nil.
func (files image) with(path string, data []byte) image {
	changed := maps.Clone(files)
	if changed[path] = data; data == nil {
		delete(changed, path)
	}
	return changed
}

// stepsBetween gives each state that a seal or a merge passes through.
func stepsBetween(before, after image) []image {
	states := []image{before}
	step := func(path string, data []byte) { states = append(states, states[len(states)-1].with(path, data)) }
	create := func(prefix string) {
		for _, path := range after.under(prefix) {
			if data, last := after[path], states[len(states)-1]; before[path] == nil {
				states = append(states, last.with(path+".tmp", data[:len(data)/2]), last.with(path, data))
			}
		}
	}
	create(segments)
	step(catalogName, after[catalogName])
	create(logs)
	for _, path := range before.under("") {
		if _, kept := after[path]; !kept {
			step(path, nil)
		}
	}
	return states
}

// survives boots each state, also with its catalog lost, and expects the lines, no orphan, and working writes.
func (f *fixture) survives(states []image, lines []string) {
	f.t.Helper()
	for i, state := range states {
		for _, files := range []image{state, state.with(catalogName, nil)} {
			f.t.Logf("state %d: %v", i, files.under(""))
			f.boot(files)
			f.relist()
			f.verify(lines)
			f.must(f.Close()) // which waits for a seal that was taken up again
			left := f.image()
			if f.open(); len(left.under(segments)) != f.status().HotSegments || len(left.under(logs)) != 1 {
				f.t.Fatalf("orphans are left: %v", left.under(""))
			}
			more := numbered(1e6, 1)
			f.write(more)
			f.seal()
			f.restart()
			f.verify(slices.Concat(lines, more))
		}
	}
}

func TestCrashDuringSeal(t *testing.T) {
	t.Parallel()
	f, lines := newFixture(t, parts.Options{}), numbered(0, 30)
	f.writeSegments(lines[:10], 1)
	f.write(lines[10:20])
	f.send(lines[20:], store.AppendOptions{Stream: "other"}, 10)
	before := f.image()
	f.seal()
	f.survives(stepsBetween(before, f.image()), lines)
}

func TestCrashDuringMerge(t *testing.T) {
	t.Parallel()
	f, lines := newFixture(t, parts.Options{}), numbered(0, 30)
	f.writeSegments(lines, 3)
	before := f.image()
	f.mergeAll(start.Add(15 * time.Second))
	f.survives(stepsBetween(before, f.image()), lines)
}

func TestCrashDuringUpload(t *testing.T) {
	t.Parallel()
	f, lines := newFixture(t, parts.Options{}), numbered(0, 30)
	f.writeSegments(lines, 2)
	var states []image
	for _, step := range f.uploadSteps(f.Segments()[0].ID) {
		f.must(step())
		states = append(states, f.image())
	}
	uploaded, dropped := states[2], states[3]
	states = append(states, uploaded.with(catalogName, dropped[catalogName]))
	f.survives(states, lines)
	for _, state := range states {
		f.boot(state)
		f.flushAll()
		f.verify(lines)
	}
}

// tiered fills a store that has a head, and hot, merged and cold segments. It returns each catalog that it had.
func tiered(t *testing.T) (f *fixture, lines []string, catalogs [][]byte) {
	f, lines = newFixture(t, parts.Options{}), numbered(0, 70)
	for _, step := range []func(){
		func() {},
		func() { f.writeSegments(lines[:10], 1) },
		f.flushAll,
		func() { f.writeSegments(lines[10:30], 2) },
		f.flushAll,
		func() { f.writeSegments(lines[30:50], 2) },
		func() { f.mergeAll(time.Time{}) },
		func() { f.writeSegments(lines[50:60], 1) },
	} {
		step()
		catalogs = append(catalogs, f.image()[catalogName])
	}
	f.write(lines[60:])
	return f, lines, catalogs
}

func TestLostCatalogLacksColdRecordsUntilListed(t *testing.T) {
	f, lines, _ := tiered(t)
	f.boot(f.image().with(catalogName, nil))
	f.restart()
	if len(f.holds(lines[30:])) == 0 {
		t.Error("the answer does not say that it is incomplete")
	}
	f.relist()
	f.verify(lines)
}

func TestIdleStoreWritesNothing(t *testing.T) {
	f, lines, _ := tiered(t)
	f.must(f.Close())
	changed := func() map[string]time.Time {
		times := map[string]time.Time{}
		f.must(filepath.Walk(f.dir, func(path string, info fs.FileInfo, err error) error {
			if err == nil {
				times[path] = info.ModTime()
			}
			return err
		}))
		return times
	}
	for path := range changed() { // any write now shows, however coarse the file system's clock
		f.must(os.Chtimes(path, time.Time{}, time.Unix(1e9, 0)))
	}
	before := changed()
	f.open()
	f.verify(lines)
	f.must(f.Close())
	if after := changed(); !maps.Equal(before, after) {
		t.Errorf("the folder changed from\n%v to\n%v", before, after)
	}
}

func TestFolderHasOneHolder(t *testing.T) {
	f := newFixture(t, parts.Options{})
	if _, err := parts.Open(f.dir, f.options); !errors.Is(err, store.ErrLocked) {
		t.Errorf("a second Open gave %v", err)
	}
	f.verify(nil)
}
