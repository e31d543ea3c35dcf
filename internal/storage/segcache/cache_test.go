package segcache

import (
	"errors"
	"os"
	"testing"

	"edgelog/internal/memory"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/batches"
	"edgelog/internal/vfs"
)

// newCache makes a cache of ample budget, over that many small segments.
func newCache(t *testing.T, count int) (c *Cache, files []segment.File) {
	c = New(t.TempDir(), 1<<30)
	t.Cleanup(c.Close)
	builder := segment.NewBuilder(vfs.FS{}, c.Dir(), memory.New(64<<20), 1<<20, func(string) segment.Settings { return segment.Settings{} })
	for n := range count {
		blocks := batches.Of(t, "logs", batches.Line("pump", n, "running")).Groups[0].Blocks
		sealed, err := builder.Seal(t.Context(), segment.Unsealed{Stream: "logs", Head: 1, Blocks: blocks}, batches.Start)
		testkit.Check(t, err)
		files = append(files, sealed...)
	}
	return c, files
}

// use opens a segment and closes it again.
func use(c *Cache, file segment.File) *Reader {
	r := testkit.Must(c.Open(file))
	r.Close()
	return r
}

func isOpen(r *Reader) bool {
	_, err := r.file.Stat()
	return err == nil
}

func TestTheLeastRecentlyUsedFileIsClosedFirst(t *testing.T) {
	c, files := newCache(t, 3)
	first, second := use(c, files[0]), use(c, files[1])
	c.budget = (first.Retained() + second.Retained()) * 5 / 4
	if use(c, files[0]) != first {
		t.Error("a cached file was opened again")
	}
	third := use(c, files[2])
	if !isOpen(first) || isOpen(second) || !isOpen(third) {
		t.Errorf("open: first %t, second %t, third %t", isOpen(first), isOpen(second), isOpen(third))
	}
}

func TestAFileStaysOpenUntilItsLastUserIsDone(t *testing.T) {
	c, files := newCache(t, 1)
	one, other := testkit.Must(c.Open(files[0])), testkit.Must(c.Open(files[0]))
	c.Close()
	one.Close()
	_, err := other.Block(0)
	testkit.Check(t, err)
	other.Close()
	if isOpen(other) || c.headerBytes.Load() != 0 {
		t.Errorf("afterwards open is %t, and %d bytes of headers are counted", isOpen(other), c.headerBytes.Load())
	}
}

func TestAReplacedSegmentIsFoundUnderItsNewName(t *testing.T) {
	c, files := newCache(t, 1)
	path := c.Path(files[0].ID)
	testkit.Check(t, os.Rename(path, path+ObsoleteSuffix))
	if r := use(c, files[0]); r.Path() != path+ObsoleteSuffix || c.Damage(r.ID) != nil {
		t.Errorf("opened %s, with damage %v", r.Path(), c.Damage(r.ID))
	}
}

func TestOnlyDamageIsRememberedAndSignalled(t *testing.T) {
	c, files := newCache(t, 1)
	id := files[0].ID
	if err := c.NoteFailure(id, os.ErrPermission); !errors.Is(err, os.ErrPermission) || c.Damage(id) != nil || len(c.DamageFound()) > 0 {
		t.Fatalf("a lack of permission gave %v, and damage %v", err, c.Damage(id))
	}
	testkit.Check(t, os.Remove(c.Path(id)))
	if _, err := c.Open(files[0]); !errors.Is(err, pack.ErrDamaged) || c.Damage(id) == nil || len(c.DamageFound()) == 0 {
		t.Fatalf("a missing file gave %v, and damage %v", err, c.Damage(id))
	}
	c.ClearDamage(id)
	if c.Damage(id) != nil {
		t.Error("the damage was not cleared")
	}
}
