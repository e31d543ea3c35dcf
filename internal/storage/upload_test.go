package storage_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"edgelog/internal/testkit/parts"
)

func TestAnObjectThatWasGivenUpNeverBecomesTheOnlyCopy(t *testing.T) {
	f := newFixture(t, parts.Options{})
	lines := numbered(0, 10)
	f.write(lines)
	f.seal()
	id := f.Segments()[0].ID
	steps := f.uploadSteps(id)
	f.must(steps[0]())

	// A move to another tier gives up the first object, and fails before the catalog has the second.
	obstacle := filepath.Join(f.dir, "tiers.tmp", "in the way")
	f.must(os.MkdirAll(obstacle, 0o700))
	if f.Uploads.Begin(context.Background(), id, "other://", "gateway/other") == nil {
		t.Fatal("the list of tiers was written")
	}
	f.must(os.RemoveAll(filepath.Dir(obstacle)))

	// Back at the first tier, the upload goes on under its recorded name.
	for _, step := range steps[1:] {
		if step() != nil {
			break
		}
	}
	for _, object := range f.Folder.Manifest.ObjectsToDelete() {
		f.tier.objects.Delete(object.Name)
	}
	f.verify(lines)
	if seg := f.Segments()[0]; seg.Object != nil {
		t.Errorf("the next upload would use the name %s again", seg.Object.Name)
	}
}
