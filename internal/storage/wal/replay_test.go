package wal

import (
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"testing"

	"edgelog/internal/storage/pack"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/fuzzing"
	"edgelog/internal/vfs"
)

var entries = []string{"the first entry", "the second", "a third, third, third, third, third one", "and the last"}

// sampleLog returns a log of the entries, and where each ends.
func sampleLog(t testing.TB, syncEach bool) (data []byte, ends []int) {
	path := Path(t.TempDir(), 1)
	l, err := Create(vfs.FS{}, path, []byte(entries[0]))
	testkit.Check(t, err)
	ends = []int{int(l.End())}
	for _, entry := range entries[1:] {
		end := appendEntry(t, l, entry)
		ends = append(ends, int(end))
		if syncEach {
			testkit.Check(t, l.Sync(end))
		}
	}
	data, err = os.ReadFile(path) // as a crash would leave it
	testkit.Check(t, errors.Join(err, l.Close()))
	return data, ends
}

func TestCloseRecordsThatTheLastEntryWasSynced(t *testing.T) {
	path := Path(t.TempDir(), 1)
	l, err := Create(vfs.FS{}, path, []byte(entries[0]))
	testkit.Check(t, err)
	end := appendEntry(t, l, entries[1])
	testkit.Check(t, l.Close())
	if got, r, err := replay(path); err != nil || !slices.Equal(got, entries[:2]) || !r.Whole {
		t.Fatalf("got %q, %+v, %v", got, r, err)
	}
	data, err := os.ReadFile(path)
	testkit.Check(t, err)
	data[end-1]++
	if got, r, err := replay(save(t, t.TempDir(), data)); err != nil || !slices.Equal(got, entries[:1]) || r.Damaged == 0 {
		t.Fatalf("got %q, %+v, %v", got, r, err)
	}
	dir := t.TempDir()
	for cut := range end {
		if got, r, err := replay(save(t, dir, data[:cut])); err != nil || r.Damaged == 0 {
			t.Fatalf("cut at %d: got %q, %+v, %v", cut, got, r, err)
		}
	}
}

func replay(path string) (got []string, r Replayed, err error) {
	r, err = Replay(vfs.FS{}, path, func(entry Entry) error {
		got = append(got, string(entry.Data))
		return nil
	})
	return got, r, err
}

func save(t testing.TB, dir string, data []byte) (path string) {
	path = Path(dir, 1)
	testkit.Check(t, os.WriteFile(path, data, 0o600))
	return path
}

func TestTornTailIsDroppedQuietly(t *testing.T) {
	data, ends := sampleLog(t, true)
	dir := t.TempDir()
	for cut := ends[0]; cut < len(data); cut++ {
		whole, _ := slices.BinarySearch(ends, cut+1)
		for _, padding := range []int{0, 4096} {
			path := save(t, dir, slices.Concat(data[:cut], make([]byte, padding)))
			got, r, err := replay(path)
			testkit.Check(t, err)
			if !slices.Equal(got, entries[:whole]) || r.Damaged > 0 || !r.Whole {
				t.Fatalf("cut at %d: got %q, %+v", cut, got, r)
			}
			l, err := r.Resume()
			testkit.Check(t, err)
			appendEntry(t, l, "more")
			testkit.Check(t, l.Close())
			resumed, r, err := replay(path)
			testkit.Check(t, err)
			if !slices.Equal(resumed, append(got, "more")) || !r.Whole || r.Size != l.End() {
				t.Fatalf("cut at %d and resumed: got %q, %+v", cut, resumed, r)
			}
		}
	}
}

func TestFlippedByteLosesOnlyItsEntry(t *testing.T) {
	data, ends := sampleLog(t, true)
	dir := t.TempDir()
	for at := range ends[len(ends)-2] {
		if at >= labelBytes && at < headerBytes {
			continue // the synced length is part of no entry
		}
		want := slices.Clone(entries)
		if lost, _ := slices.BinarySearch(ends, at+1); at >= headerBytes {
			want = slices.Delete(want, lost, lost+1)
		}
		data[at] ^= 0x10
		got, r, err := replay(save(t, dir, data))
		testkit.Check(t, err)
		if !slices.Equal(got, want) || r.Damaged == 0 || r.Whole {
			t.Fatalf("flipped at %d: got %q, %+v", at, got, r)
		}
		data[at] ^= 0x10
	}
}

func TestUnsyncedGapIsNoDamage(t *testing.T) {
	data, ends := sampleLog(t, false)
	clear(data[ends[0]:ends[1]])
	got, r, err := replay(save(t, t.TempDir(), data))
	testkit.Check(t, err)
	if !slices.Equal(got, slices.Concat(entries[:1], entries[2:])) || r.Damaged > 0 || r.Whole {
		t.Errorf("got %q, %+v", got, r)
	}
}

func TestOnlyAnUnsyncedGapStrandsEntries(t *testing.T) {
	for _, syncEach := range []bool{false, true} {
		data, ends := sampleLog(t, syncEach)
		clear(data[ends[1]:ends[2]])
		var stranded []bool
		_, err := Replay(vfs.FS{}, save(t, t.TempDir(), data), func(entry Entry) error {
			stranded = append(stranded, entry.FollowsGap)
			return nil
		})
		testkit.Check(t, err)
		if !slices.Equal(stranded, []bool{false, false, !syncEach}) {
			t.Errorf("synced %t: got %v", syncEach, stranded)
		}
	}
}

func TestNewerFormatIsNotDamage(t *testing.T) {
	data, _ := sampleLog(t, true)
	data[len(magic)]++
	binary.LittleEndian.PutUint32(data[labelBytes-4:], pack.Checksum(data[:labelBytes-4]))
	if _, _, err := replay(save(t, t.TempDir(), data)); !errors.Is(err, pack.ErrNewerFormat) {
		t.Errorf("got %v", err)
	}
}

// A log takes an entry after a frame with any payload and any tail, or does not call itself whole.
func FuzzReplay(f *testing.F) {
	data, ends := sampleLog(f, true)
	dir, mark := f.TempDir(), binary.LittleEndian.Uint64(data[headerBytes:])
	for mutant := range fuzzing.Mutants(data, 40) {
		f.Add(mutant, mutant[min(len(mutant), ends[2]+frameBytes):])
	}
	f.Fuzz(func(t *testing.T, data, payload []byte) {
		path := save(t, dir, slices.Concat(data, append(make(Frame, frameBytes), payload...).seal(mark, 0)))
		got, r, err := replay(path)
		if err != nil || !r.Whole {
			return
		}
		l, err := r.Resume()
		testkit.Check(t, err)
		appendEntry(t, l, "more")
		testkit.Check(t, l.Close())
		resumed, _, err := replay(path)
		testkit.Check(t, err)
		if !slices.Equal(resumed, append(got, "more")) {
			t.Errorf("%q became %q", got, resumed)
		}
	})
}
