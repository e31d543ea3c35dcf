package storage_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/internal/storage/manifest"
)

// copied opens a copy of the folder as it is now, which uses the same tier.
func (f *fixture) copied() *fixture {
	backup := f.namesake()
	backup.boot(f.image())
	return backup
}

// keeps expects each line once, whatever happens to the folder next.
func (f *fixture) keeps(lines []string) {
	f.t.Helper()
	for _, step := range []func(){func() {}, f.restart, f.restore, f.loseCatalog, f.takeOver, f.restart} {
		step()
		f.pagesExactly(lines)
		f.check(len(lines))
	}
}

func withoutDevice(lines []string, device string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return strings.Contains(line, device) })
}

func TestRestoreIntoACopyKeepsWhatWasNotUploaded(t *testing.T) {
	old, lines := erasable(t), numbered(0, 60)
	old.writeSegments(lines, 1)
	backup := old.copied()
	old.mergeAll(start.Add(30 * time.Second))
	old.must(old.upload(old.Segments()[0].ID))
	backup.restore()
	backup.keeps(lines)
}

// A folder that lists its homes after losing its catalog compares no records, so here only losing any is wrong.
func TestAnotherFoldersMergeDeletesNoLocalSegment(t *testing.T) {
	old, lines := erasable(t), numbered(0, 60)
	old.writeSegments(numbered(100, 3), 1)
	old.flushAll()
	old.writeSegments(lines, 1)
	backup := old.copied()
	old.mergeAll(start.Add(30 * time.Second))
	old.must(old.upload(old.Segments()[0].ID))
	backup.loseCatalog()
	backup.restart()
	if local := backup.Version().Local(); len(local) != 1 || local[0].Records != 60 {
		t.Errorf("the local segments are %+v", local)
	}
}

func TestRestoreIntoACopyGivesEachRecordOnce(t *testing.T) {
	shared, ofOld, ofCopy := numbered(0, 60), signed("old", 50, 30), signed("copy", 50, 30)
	mergeAll := func(f *fixture) { f.seal(); f.mergeAll(time.Time{}) }
	upload := func(f *fixture) { mergeAll(f); f.flushAll() }
	steps := map[string]func(*fixture){"unsealed": func(*fixture) {}, "sealed": (*fixture).seal, "merged": mergeAll, "uploaded": upload}
	for _, before := range []string{"unsealed", "sealed"} {
		for _, inOld := range []string{"sealed", "merged"} {
			for _, inCopy := range []string{"unsealed", "merged", "uploaded"} {
				t.Run(before+" "+inOld+" "+inCopy, func(t *testing.T) {
					old := erasable(t)
					old.write(shared)
					steps[before](old)
					backup := old.copied()
					old.write(ofOld)
					steps[inOld](old)
					old.flushAll()
					backup.write(ofCopy)
					steps[inCopy](backup)
					backup.restore()
					backup.restart()
					backup.pagesExactly(slices.Concat(shared, ofOld, ofCopy))
					backup.takeOver()
					backup.flushAll()
					backup.purge()
					replacement := old.namesake()
					replacement.takeOver()
					replacement.pagesExactly(slices.Concat(shared, ofOld, ofCopy))
				})
			}
		}
	}
}

// purge deletes the objects of pending deletions from the tier.
func (f *fixture) purge() {
	f.t.Helper()
	objects := f.Folder.Manifest.ObjectsToDelete()
	for _, object := range objects {
		if !object.Borrowed {
			f.tier.objects.Delete(object.Name)
		}
	}
	f.must(f.Folder.Manifest.FinishDeletions(objects))
}

func TestRestoreIntoACopyFollowsDeletions(t *testing.T) {
	old, lines := erasable(t), numbered(0, 60)
	old.writeSegments(lines, 1)
	backup := old.copied()
	old.flushAll()
	for _, device := range []string{"pump-1", "pump-2"} {
		old.must(old.Erase(t.Context(), "device = '"+device+"'"))
		old.must(old.finishErasing())
		old.flushAll()
		lines = withoutDevice(lines, device)
	}
	backup.takeOver()
	backup.keeps(lines)
}

func TestRestoreIntoACopyKeepsItsRecordsIfTheObjectIsDamaged(t *testing.T) {
	old, lines := erasable(t), numbered(0, 60)
	old.writeSegments(lines, 1)
	backup := old.copied()
	old.flushAll()
	name := old.Segments()[0].Object.Name
	stored, _ := old.tier.objects.Load(name)
	object := stored.(memoryObject)
	data := make([]byte, object.Size())
	_, err := object.ReadAt(data, 0)
	old.must(err)
	data[40] ^= 1
	object.Reset(data)
	backup.takeOver()
	backup.holds(lines)
	if !slices.ContainsFunc(backup.Segments(), (*manifest.Segment).IsLocal) {
		t.Error("the sound copy is gone")
	}
}
