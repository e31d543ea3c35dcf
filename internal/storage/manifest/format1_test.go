package manifest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	bolt "go.etcd.io/bbolt"

	"edgelog/internal/storage/scan"
	"edgelog/internal/vfs"
)

func copyOf(t *testing.T, dir string) string {
	copied := t.TempDir()
	if err := os.CopyFS(copied, os.DirFS(dir)); err != nil {
		t.Fatal(err)
	}
	return copied
}

const format1Folder = "../../../cli/testdata/format1/data"

// contents spells out all that the manifest knows, but for what an upload adds to the side files.
func (f *fixture) contents() string {
	v := f.Current()
	segments := append([]*Segment{}, v.Local()...)
	for _, chunk := range v.Chunks() {
		cold, err := v.WithMakeups(chunk)
		f.must(err)
		segments = append(segments, cold...)
	}
	var strangers []bool
	for _, seg := range segments {
		strangers = append(strangers, v.Matcher(&scan.Query{Devices: []string{"a stranger"}}).MayMatch(seg))
	}
	marks, err := f.Marks()
	f.must(err)
	text, err := json.Marshal([]any{segments, strangers, f.recordsByDevice(v), v.Tombstones, v.Homes[0], marks[0], v.Sealed, v.NeedsListing})
	f.must(err)
	return string(text)
}

func (f *fixture) beginUpload() error {
	return f.edit(func(e *Edit) {
		e.Own("plant-8/logs/0123456789abcdef")
		e.UseHome(Home{"file:///tier", "plant-8/"})
	})
}

// storedVersion is what release 0.1.0 goes by.
func (f *fixture) storedVersion() int {
	var state catalogState
	f.must(f.catalog.file.view(func(tx *bolt.Tx) error { return unpackJSON(tx.Bucket(stateBucket).Get(stateKey), &state) }))
	return state.Version
}

func TestFormat1IsReadWithoutWriting(t *testing.T) {
	f := fixtureIn(t, copyOf(t, format1Folder), func(step vfs.Step, do func() error) error {
		if step.Op != vfs.OpRead {
			t.Errorf("reading took the step %v", step)
		}
		return do()
	})
	v := f.Current()
	marks, err := f.Marks()
	f.must(err)
	if len(v.Local()) != 3 || v.Len() == 3 || len(f.recordsByDevice(v)) == 0 || v.Homes[0].Prefix != "plant-7/" || !marks.Wrote("279c498c742e294c") {
		t.Errorf("it has %s", f.contents())
	}
	f.must(f.CheckCatalog())
	f.must(f.Close())
}

func TestFormat1UpgradeSurvivesAFailureAtEachStep(t *testing.T) {
	want := fixtureIn(t, copyOf(t, format1Folder), nil).contents()
	for failing, isDone := 0, false; !isDone; failing++ {
		f, steps := fixtureIn(t, copyOf(t, format1Folder), nil), 0
		f.intercept = func(step vfs.Step, do func() error) error {
			if step.Op == vfs.OpRead {
				return do()
			}
			if steps++; steps > failing {
				return syscall.ENOSPC
			}
			return do()
		}
		isDone = f.beginUpload() == nil
		f.intercept = nil
		restarted := fixtureIn(t, copyOf(t, f.dir), nil)
		homes, err := os.ReadFile(filepath.Join(f.dir, homesName))
		f.must(err)
		if _, isOld := format1Homes(homes); !isOld && restarted.storedVersion() == 1 {
			t.Errorf("after %d steps, release 0.1.0 would open the folder and take its homes for damaged", failing)
		}
		for name, each := range map[string]*fixture{"running": f, "restarted": restarted} {
			before := each.contents()
			each.must(each.beginUpload())
			each.reopen()
			if after := each.contents(); before != want || after != want || each.storedVersion() != catalogVersion || len(each.Current().Homes) != 2 {
				t.Fatal(fmt.Sprintf("%s after %d steps:", name, failing), before, after, want)
			}
		}
	}
}
