package manifest

import (
	"context"
	"errors"
	"os"
	"slices"
	"syscall"
	"testing"
	"testing/synctest"

	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/segcache"
	"edgelog/internal/storage/segment"
	"edgelog/internal/vfs"
)

func failCommits(step vfs.Step, do func() error) error {
	if step.Op == vfs.OpCommit {
		return syscall.ENOSPC
	}
	return do()
}

func TestApplyChangesOnlyLaterVersions(t *testing.T) {
	f := newFixture(t)
	before := f.Current()
	id := f.addFile()
	if before.Has(id) || !f.Current().Has(id) {
		t.Errorf("the old version has the segment: %t; the new: %t", before.Has(id), f.Current().Has(id))
	}
	refusal, current := errors.New("no"), f.Current()
	err := f.Apply(t.Context(), func(e *Edit) error {
		e.Discard(e.Base.FindLocal(id), Erased)
		return refusal
	})
	if !errors.Is(err, refusal) || f.Current() != current {
		t.Errorf("an edit that was given up returned %v, or changed the version", err)
	}
	f.must(f.Close())
	if err := f.edit(func(*Edit) {}); !errors.Is(err, fault.ErrClosed) {
		t.Errorf("an edit after Close returned %v", err)
	}
}

func TestFullDiskRefusesOnlyWhatNeedsTheCatalog(t *testing.T) {
	f := newFixture(t)
	cold := f.addCold(fleet{1}, fleet{2})
	f.intercept = failCommits
	local := f.addFile()
	if err := f.edit(func(e *Edit) { e.Put(uploaded(e.Base.FindLocal(local))) }); !errors.Is(err, fault.ErrUnavailable) || f.Current().FindLocal(local).Object != nil {
		t.Errorf("an upload that was not stored returned %v, or counts", err)
	}
	f.must(f.edit(func(e *Edit) { e.Discard(cold[0], Expired) }))
	f.must(f.FinishDeletions([]Object{*cold[0].Object}))
	if v := f.Current(); v.Has(cold[0].ID) || len(v.PendingDeletions) != 1 {
		t.Errorf("the segment is still there, or its deletion ended before the catalog had it: %v", v.PendingDeletions)
	}
	f.intercept = nil
	f.addFile()
	f.must(f.FinishDeletions([]Object{*cold[0].Object}))
	f.reopen()
	if v := f.Current(); v.Has(cold[0].ID) || !v.Has(cold[1].ID) || !v.Has(local) || len(v.PendingDeletions) > 0 {
		t.Errorf("once there was room the catalog has %v, with the deletions %v", v.Sorted(), v.PendingDeletions)
	}
}

func TestRewriteExcludesEditsOfItsInputs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		input, other, output := f.addFile(), f.addFile(), f.newFile()
		discard := func(ctx context.Context, id segment.ID) (Removal, error) {
			return f.Discard(ctx, Erased, func(v *Version) []*Segment {
				return slices.DeleteFunc(v.Sorted(), func(seg *Segment) bool { return seg.ID != id })
			})
		}
		waited := make(chan Removal, 1)
		f.must(f.Rewrite(t.Context(), []segment.ID{input}, func(*Version, []*Segment) (Rewritten, error) {
			go func() {
				removed, _ := discard(t.Context(), input)
				waited <- removed
			}()
			_, err := discard(t.Context(), other)
			synctest.Wait()
			if len(waited) > 0 || f.Current().Has(other) {
				t.Error("the edit of the input did not wait, or the other one did")
			}
			return Rewritten{Files: []segment.File{output}}, err
		}))
		if removed := <-waited; removed.Records != 0 || f.Current().Len() != 1 || !f.Current().Has(output.ID) {
			t.Errorf("the waiting edit removed %v, and left %v", removed, f.Current().Sorted())
		}
	})
}

func TestAcquiredVersionKeepsItsFilesAndDirectories(t *testing.T) {
	f := newFixture(t)
	id, cold := f.addFile(), f.addCold(fleet{1, 2})
	path, v := f.options.Files.Path(id), f.Acquire()
	f.must(f.edit(func(e *Edit) {
		e.Discard(e.Base.FindLocal(id), Erased)
		e.Discard(cold[0], Erased)
	}))
	f.addFile()
	f.addFile()
	if _, err := os.Stat(path + segcache.ObsoleteSuffix); err != nil {
		t.Errorf("the file has gone while in use: %v", err)
	}
	_, err := v.WithMakeups(v.Chunks()[0])
	if devices := f.recordsByDevice(v); err != nil || len(devices) != 2 {
		t.Errorf("the old version has the devices %v, and its makeups give %v", devices, err)
	}
	f.Release(v)
	f.addFile()
	if _, err := os.Stat(path + segcache.ObsoleteSuffix); err == nil {
		t.Error("the file outlives its last user")
	}
	if _, err := v.WithMakeups(v.Chunks()[0]); err == nil {
		t.Error("the chunk outlives its last user")
	}
}
