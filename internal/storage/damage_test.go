package storage_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
	"edgelog/internal/testkit/parts"
	"edgelog/store"
)

// reports expects Check, and then Status, to name a file.
func (f *fixture) reports(path string) {
	f.t.Helper()
	checked, err := f.Check(f.t.Context(), false)
	f.must(err)
	for _, problems := range [][]string{checked.Problems, f.status().Problems} {
		if !strings.Contains(strings.Join(problems, "\n"), filepath.Base(path)) {
			f.t.Fatalf("%s is not among the problems: %q", path, problems)
		}
	}
}

// lacksRecordsOf expects just these lines, an answer that says it lacks others, and working writes.
func (f *fixture) lacksRecordsOf(path string, left []string) {
	f.t.Helper()
	if len(f.holds(left)) == 0 {
		f.t.Fatal("the answer does not say that it is incomplete")
	}
	f.reports(path)
	more := numbered(1e6, 1)
	f.write(more)
	f.seal()
	f.holds(slices.Concat(left, more))
}

func TestSegmentRemovedByHand(t *testing.T) {
	f, lines := newFixture(t, parts.Options{}), numbered(0, 30)
	f.writeSegments(lines, 3)
	path := f.Segments()[1].ID.Path(segments)
	f.boot(f.image().with(path, nil))
	f.lacksRecordsOf(path, slices.Concat(lines[:10], lines[20:]))
}

func TestDamagedSegment(t *testing.T) {
	f, lines := newFixture(t, parts.Options{}), numbered(0, 30)
	f.writeSegments(lines, 3)
	files, path, losses := f.image(), f.Segments()[1].ID.Path(segments), 0
	for i, ruin := range ruins(files[path]) {
		for _, catalog := range [][]byte{files[catalogName], nil} {
			t.Logf("ruin %d, with a catalog of %d bytes", i, len(catalog))
			f.boot(files.with(path, ruin).with(catalogName, catalog))
			if records, _ := f.query(store.Query{}); len(records) == len(lines) { // not every page holds records
				f.holds(lines)
				_, err := f.Check(t.Context(), false)
				f.must(err)
				continue
			}
			losses++
			f.lacksRecordsOf(path, slices.Concat(lines[:10], lines[20:]))
		}
	}
	if losses == 0 {
		t.Error("no ruin lost a record")
	}
}

func TestOverwrittenBlockSparesTheOthers(t *testing.T) {
	const perDevice = 4200 // enough for a block of its own
	f, lines := newFixture(t, parts.Options{}), numbered(0, 3*perDevice+10)
	f.writeSegments(lines[:3*perDevice], 1)
	f.writeSegments(lines[3*perDevice:], 1)
	files, id := f.image(), f.Segments()[0].ID
	path := id.Path(segments)
	file, err := segment.Describe(filepath.Join(f.dir, path))
	f.must(err)
	reader, err := segment.OpenReader(bytes.NewReader(files[path]), file.Index)
	f.must(err)
	lost := reader.Blocks[1]
	copy(files[path][lost.Offset:], bytes.Repeat([]byte{0x55}, int(lost.Length)))
	f.boot(files)

	if err := f.Merge(t.Context(), f.mergeable(store.DefaultStream), time.Time{}); !errors.Is(err, pack.ErrDamaged) {
		t.Errorf("merging gave %v", err)
	}
	if _, err := f.Uploads.Export(t.Context(), id, io.Discard); !errors.Is(err, pack.ErrDamaged) {
		t.Errorf("exporting gave %v", err)
	}
	if _, result := f.query(store.Query{Devices: []string{"pump-2"}, Form: scan.Meta}); len(result.Incomplete) > 0 {
		t.Errorf("another device's answer is incomplete: %q", result.Incomplete)
	}
	left := slices.DeleteFunc(slices.Clone(lines[:3*perDevice]), func(line string) bool { return strings.Contains(line, lost.First) })
	f.lacksRecordsOf(path, append(left, lines[3*perDevice:]...))
}

// logOf writes each line as an entry of its own, and returns where each entry ends.
func (f *fixture) logOf(lines []string) (files image, path string, ends []int) {
	for i := range lines {
		f.write(lines[i : i+1])
		files = f.image()
		path = files.under(logs)[0]
		// The file may be longer than its frames. Each frame starts with the header's mark, and has its length at byte 12 of 20.
		log := files[path]
		last := bytes.LastIndex(log, log[12:20])
		ends = append(ends, last+20+int(binary.LittleEndian.Uint32(log[last+12:])))
	}
	return files, path, ends
}

func TestTornLogIsDroppedQuietly(t *testing.T) {
	f, lines := newFixture(t, parts.Options{}), numbered(0, 3)
	files, path, ends := f.logOf(lines)
	for cut := ends[1]; cut < ends[2]; cut += scaled(9, 60) { // package wal tries every byte
		f.boot(files.with(path, slices.Concat(files[path][:cut], make([]byte, cut%2*pageBytes))))
		f.verify(lines[:2])
		f.write(lines[2:])
		f.crash()
		f.verify(lines)
	}
}

func TestDamagedLogEntryIsReported(t *testing.T) {
	f, lines := newFixture(t, parts.Options{}), numbered(0, 3)
	files, path, ends := f.logOf(lines)
	files[path][ends[1]-5] ^= 1
	f.boot(files)
	f.lacksRecordsOf(path, []string{lines[0], lines[2]})
	f.restart()
	f.reports(path)
	f.must(os.Remove(filepath.Join(f.dir, "damaged", filepath.Base(path)+".lost")))
	f.check(3)
}

func TestUnreachableTierLeavesWhatIsLocal(t *testing.T) {
	f, lines, _ := tiered(t)
	reachable := f.options.Cold
	for _, cold := range []reader.Cold{new(memoryTier), nil} {
		f.options.Cold = cold
		f.restart()
		if gaps := f.holds(lines[30:]); len(gaps) != 1 || !strings.Contains(gaps[0], "30 records") {
			t.Errorf("the answer says it lacks %q", gaps)
		}
	}
	f.options.Cold = reachable
	f.restart()
	f.verify(lines)
}
