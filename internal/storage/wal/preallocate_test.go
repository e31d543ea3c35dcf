package wal

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"edgelog/internal/testkit"
	"edgelog/internal/vfs"
)

// syncEach logs and syncs entries of a size that do not compress. It counts the syncs that found the file longer.
func syncEach(t *testing.T, count, size int) (l *Log, path string, logged []string, growths int) {
	path, logged = Path(t.TempDir(), 1), []string{entries[0]}
	var length, syncedLength int64
	l, err := Create(vfs.FS{Intercept: func(step vfs.Step, do func() error) error {
		if step.Op != vfs.OpSync {
			length = max(length, step.To)
			return do()
		}
		if length > syncedLength {
			syncedLength, growths = length, growths+1
		}
		return nil
	}}, path, []byte(entries[0]))
	testkit.Check(t, err)
	t.Cleanup(func() { testkit.Check(t, l.Close()) })
	noise, random := make([]byte, size), rand.NewChaCha8([32]byte{})
	for i := range count {
		_, _ = random.Read(noise)
		logged = append(logged, fmt.Sprintf("%d %s.", i, noise))
		testkit.Check(t, l.Sync(appendEntry(t, l, logged[i+1])))
	}
	return l, path, logged, growths
}

func TestATrickleSeldomGrowsTheFile(t *testing.T) {
	l, path, logged, growths := syncEach(t, 1000, 200)
	if most := 2 + trickleSyncs + int(l.End()/(PreallocatedBytes-vfs.PageSize)); growths > most {
		t.Errorf("%d syncs grew the file, want at most %d", growths, most)
	}
	got, r, err := replay(path)
	if err != nil || !slices.Equal(got, logged) || !r.Whole || r.Size <= l.End() || r.Size > l.End()+PreallocatedBytes {
		t.Errorf("got %d entries, %+v, %v; the frames end at %d", len(got), r, err, l.End())
	}
}

func TestLargeBatchesAndShortRunsWriteNoZeros(t *testing.T) {
	for _, run := range []struct{ count, size int }{{20, smallSyncBytes}, {trickleSyncs, 10}} {
		l, path, _, _ := syncEach(t, run.count, run.size)
		if _, r, err := replay(path); err != nil || r.Size != l.End() {
			t.Errorf("%+v: the file has %d bytes, and its frames end at %d; %v", run, r.Size, l.End(), err)
		}
	}
}

func TestOtherLogsBytesInUnusedSpaceNeverReplay(t *testing.T) {
	l, path, logged, _ := syncEach(t, 10, 50)
	data, err := os.ReadFile(path)
	testkit.Check(t, err)
	stale, _ := sampleLog(t, true)
	copy(data[l.End():], bytes.Repeat(stale[headerBytes:], 20))
	if got, r, err := replay(save(t, t.TempDir(), data)); err != nil || !slices.Equal(got, logged) || !r.Whole {
		t.Errorf("got %q, %+v, %v", got, r, err)
	}
}

func TestTheLastFrameIsFoundBeforeZerosWithNoHeader(t *testing.T) {
	data, ends := sampleLog(t, true)
	clear(data[:ends[len(ends)-2]])
	got, r, err := replay(save(t, t.TempDir(), append(data, zeroPage[:]...)))
	if err != nil || !slices.Equal(got, entries[len(entries)-1:]) || r.Damaged == 0 {
		t.Errorf("got %q, %+v, %v", got, r, err)
	}
}
