// Package upload keeps the manifest's side of moving a segment to a cold tier. Package cold does the
// talking, and package compact chooses what moves.
//
// A segment goes in four steps, each durable before the next: Begin, the PUT of what Export writes,
// Finish, and DropLocal.
package upload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"edgelog/internal/storage"
	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/segment"
)

// Steps are those of one folder. They implement cold.Source.
type Steps struct{ Folder *storage.Folder }

// Homes lists those that the folder has uploaded to.
func (s Steps) Homes() []manifest.Home { return s.Folder.Manifest.Current().Homes }

// Mark is what the ids of new objects are to start with.
func (s Steps) Mark() uint32 { return s.Folder.Manifest.Mark() }

// edit changes the entry of one segment.
func (s Steps) edit(ctx context.Context, id segment.ID, change func(*manifest.Edit, *manifest.Segment) error) error {
	return s.Folder.Manifest.Apply(ctx, func(e *manifest.Edit) error {
		seg, err := e.Base.Find(id)
		if err != nil {
			return err
		}
		return change(e, seg)
	})
}

// Begin records the tier and name of a segment's object, before the PUT. From then on the segment is
// never merged. Calling it again replaces them.
func (s Steps) Begin(ctx context.Context, id segment.ID, tier, name string) error {
	return s.edit(ctx, id, func(e *manifest.Edit, seg *manifest.Segment) error {
		if !seg.IsLocal() {
			return fmt.Errorf("segment %s has no local copy to upload", id)
		}
		if begun := seg.Object; begun != nil && begun.Tier != tier { // it may have arrived there
			e.PendingDeletions = append(e.PendingDeletions, manifest.PendingDeletion{Object: *begun})
		}
		object := &manifest.Object{Tier: tier, Name: name}
		e.Own(name)
		e.UseHome(object.Home())
		e.Put(seg.WithObject(object))
		return nil
	})
}

// Export writes a segment's blocks, summary and directory end to end, verifying each, and returns
// the index of what it wrote. It gives the same bytes each time.
func (s Steps) Export(ctx context.Context, id segment.ID, w io.Writer) (index []byte, err error) {
	file, err := s.Folder.OpenLocal(id)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if index, err = file.Export(ctx, w); errors.Is(err, pack.ErrDamaged) {
		err = s.Folder.Files.NoteFailure(id, err)
	}
	return index, err
}

// Finish records that a segment's object is verified. If that object is to be deleted, after a Begin
// for another tier that got no further, it fails, and the next upload takes a new name.
func (s Steps) Finish(ctx context.Context, id segment.ID, object manifest.Object) error {
	var isToBeDeleted bool
	err := s.edit(ctx, id, func(e *manifest.Edit, seg *manifest.Segment) error {
		if seg.Object == nil || seg.Object.Address() != object.Address() {
			return fmt.Errorf("segment %s was not being uploaded as %s", id, object.Name)
		}
		if isToBeDeleted = e.Base.IsToBeDeleted(object); isToBeDeleted {
			e.Put(seg.WithObject(nil))
		} else {
			e.Put(seg.WithObject(&object))
		}
		return nil
	})
	if err == nil && isToBeDeleted {
		return fmt.Errorf("object %s is to be deleted, so segment %s needs another upload", object.Name, id)
	}
	return err
}

// DropLocal deletes the local copy of a segment whose upload is verified. Unless that was just now, look
// for the object first.
func (s Steps) DropLocal(ctx context.Context, id segment.ID) error {
	v := s.Folder.Manifest.Acquire()
	seg := v.FindLocal(id)
	if seg == nil || !seg.IsUploaded() {
		s.Folder.Manifest.Release(v)
		return fmt.Errorf("segment %s is not both local and uploaded", id)
	}
	var entries manifest.ColdEntries
	file, err := s.Folder.Files.Open(seg.File())
	if err == nil {
		err = entries.Add(seg, s.cohort(seg), file.Reader)
		file.Close()
	}
	s.Folder.Manifest.Release(v)
	if errors.Is(err, pack.ErrDamaged) { // the object is sound, and Recount reads that
		entries.AddUncounted(seg)
	} else if err != nil {
		return err
	}
	return s.keepOnlyObject(ctx, seg, &entries)
}

// DropDamagedLocal is DropLocal for a file that is kept as evidence. The reader is of the object, which
// the caller has verified.
func (s Steps) DropDamagedLocal(ctx context.Context, seg *manifest.Segment, object *segment.Reader) error {
	var entries manifest.ColdEntries
	if err := entries.Add(seg, s.cohort(seg), object); err != nil {
		return err
	}
	if err := s.Folder.Evidence.Keep(s.Folder.Files.Path(seg.ID)); err != nil {
		return err
	}
	return s.keepOnlyObject(ctx, seg, &entries)
}

func (s Steps) keepOnlyObject(ctx context.Context, seg *manifest.Segment, entries *manifest.ColdEntries) error {
	return s.edit(ctx, seg.ID, func(e *manifest.Edit, current *manifest.Segment) error {
		if !current.HasSameCopies(seg) {
			return fmt.Errorf("segment %s has changed meanwhile", seg.ID)
		}
		e.PutCold(entries, func(*manifest.Segment) bool { return true })
		return nil
	})
}

func (s Steps) cohort(seg *manifest.Segment) time.Duration {
	return s.Folder.Manifest.Current().Retentions.Cohort(&seg.Info, s.Folder.Clock.Now())
}

// Replace has a local segment uploaded anew, under another name. Its old object becomes a pending deletion.
func (s Steps) Replace(ctx context.Context, id segment.ID) error {
	return s.detachObject(ctx, id, func(old manifest.Object) manifest.Object { return old })
}

// Disown is like Replace, but the old object is never read or deleted.
func (s Steps) Disown(ctx context.Context, id segment.ID) error {
	return s.detachObject(ctx, id, func(old manifest.Object) manifest.Object {
		old.Borrowed = true
		return old
	})
}

// detachObject takes a local segment's object from it, and adds what toDelete makes of that to the pending deletions.
func (s Steps) detachObject(ctx context.Context, id segment.ID, toDelete func(old manifest.Object) manifest.Object) error {
	return s.edit(ctx, id, func(e *manifest.Edit, seg *manifest.Segment) error {
		if !seg.IsLocal() {
			return errors.New("the local copy has just been dropped; try again")
		}
		if seg.Object != nil {
			e.PendingDeletions = append(e.PendingDeletions, manifest.PendingDeletion{Object: toDelete(*seg.Object)})
			e.Put(seg.WithObject(nil))
		}
		return nil
	})
}

// Recount reads the devices of the cold segments that the catalog has not counted. It does all that it can reach.
func (s Steps) Recount(ctx context.Context, objects *reader.Reader) (failure error) {
	const segmentsInEdit = 32
	var entries manifest.ColdEntries
	read := 0
	for seg := range s.Folder.Manifest.Current().Uncounted() {
		if ctx.Err() != nil {
			return cmp.Or(s.enterCounted(ctx, &entries), context.Cause(ctx))
		}
		object, err := objects.OpenObject(ctx, *seg.Object)
		if err == nil {
			err = entries.Add(seg, s.cohort(seg), object.Reader)
			object.Close()
		}
		failure = cmp.Or(err, failure)
		if read++; read%segmentsInEdit == 0 {
			if err := s.enterCounted(ctx, &entries); err != nil {
				return err
			}
			entries = manifest.ColdEntries{}
		}
	}
	if read%segmentsInEdit == 0 {
		return failure
	}
	return cmp.Or(s.enterCounted(ctx, &entries), failure)
}

func (s Steps) enterCounted(ctx context.Context, entries *manifest.ColdEntries) error {
	return s.Folder.Manifest.Apply(ctx, func(e *manifest.Edit) error {
		e.PutCold(entries, func(counted *manifest.Segment) bool {
			current, err := e.Base.Find(counted.ID)
			return err == nil && current.DirectoryKey == "" && *current.Object == *counted.Object
		})
		return nil
	})
}
