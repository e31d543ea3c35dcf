package manifest

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"edgelog/internal/storage/clock"
	"edgelog/internal/storage/evidence"
	"edgelog/internal/storage/fault"
	"edgelog/internal/storage/filter"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segcache"
	"edgelog/internal/storage/segment"
	"edgelog/internal/vfs"
)

// A fixture is a manifest with no store around it. Its segments' files hold nothing.
type fixture struct {
	*Manifest
	t         *testing.T
	dir       string
	intercept vfs.Interceptor
	lastID    segment.ID
}

func newFixture(t *testing.T) *fixture { return fixtureIn(t, t.TempDir(), nil) }

func fixtureIn(t *testing.T, dir string, intercept vfs.Interceptor) *fixture {
	f := &fixture{t: t, dir: dir, intercept: intercept}
	f.must(os.MkdirAll(filepath.Join(dir, "segments"), 0o700))
	f.open()
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) open() {
	fsys := vfs.FS{Intercept: func(step vfs.Step, do func() error) error {
		if f.intercept != nil {
			return f.intercept(step, do)
		}
		return do()
	}}
	log := slog.New(slog.DiscardHandler)
	m, err := Open(Options{FS: fsys, Dir: f.dir, Files: segcache.New(filepath.Join(f.dir, "segments"), 1<<20), Log: log,
		Evidence: evidence.Open(fsys, filepath.Join(f.dir, "damaged"), log), Problems: fault.NewProblems(log), Clock: clock.New(time.Now)}, nil)
	f.must(err)
	f.Manifest = m
}

func (f *fixture) reopen() {
	f.must(f.Close())
	f.open()
}

func (f *fixture) edit(describe func(*Edit)) error {
	return f.Apply(f.t.Context(), func(e *Edit) error {
		describe(e)
		return nil
	})
}

// newSegment makes an entry whose hour follows the last one's.
func (f *fixture) newSegment(stream string) *Segment {
	f.lastID++
	hour := int64(f.lastID) * int64(time.Hour)
	return &Segment{Info: segment.Info{ID: f.lastID, Stream: stream, Records: 1, Oldest: hour, Newest: hour + 1, Head: uint32(f.lastID),
		Makeup: fmt.Append(nil, "makeup ", f.lastID)}}
}

func (f *fixture) newFile() segment.File {
	file := segment.File{Info: f.newSegment("logs").Info, Size: 1}
	f.must(os.WriteFile(f.options.Files.Path(file.ID), []byte{0}, 0o600))
	return file
}

func (f *fixture) addFile() segment.ID {
	file := f.newFile()
	f.must(f.edit(func(e *Edit) { e.AddFiles([]segment.File{file}) }))
	return file.ID
}

func uploaded(seg *Segment) *Segment {
	return seg.WithObject(&Object{Tier: "file:///tier", Name: "gateway/" + seg.Stream + "/" + seg.ID.String(), Size: 100, Index: 10})
}

// A fleet is the numbers of some devices, which have a record each.
type fleet []int

func fleetOf(first, end int) (numbers fleet) {
	for n := first; n < end; n++ {
		numbers = append(numbers, n)
	}
	return numbers
}

func deviceID(number int) string { return fmt.Sprintf("device-%07d", number) }

func (numbers fleet) Devices() (segment.Directory, error) {
	w := segment.DirectoryWriter{Packer: new(pack.Packer)}
	for _, n := range slices.Sorted(slices.Values(numbers)) {
		at := int64(filter.Mix(uint64(n)) >> 8) // which does not compress
		w.Add(&segment.Device{ID: []byte(deviceID(n)), First: at, Last: at, Records: 1})
	}
	return w.Finish(), nil
}

func all(*Segment) bool { return true }

// addCold enters a cold segment for each fleet, in one edit.
func (f *fixture) addCold(fleets ...fleet) (segments []*Segment) {
	var entries ColdEntries
	for _, devices := range fleets {
		segments = append(segments, uploaded(f.newSegment("logs")))
		f.must(entries.Add(segments[len(segments)-1], time.Hour, devices))
	}
	f.must(f.edit(func(e *Edit) { e.PutCold(&entries, all) }))
	return segments
}

// recordsByDevice sums up a version's directories.
func (f *fixture) recordsByDevice(v *Version) map[string]int64 {
	f.t.Helper()
	records := map[string]int64{}
	failures := v.ColdDevices("", func(directory io.Reader, _ int64) error {
		return segment.Combine([]*segment.DirectoryReader{segment.NewDirectoryReader(directory)}, func(d *segment.Device) error {
			records[string(d.ID)] += d.Records
			return nil
		})
	})
	for _, err := range failures {
		f.must(err)
	}
	return records
}
