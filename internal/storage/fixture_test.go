package storage_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/reader"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
	"edgelog/internal/testkit/parts"
	"edgelog/store"
)

// start is where every test's clock starts. It is past 2038, for the sake of 32-bit builds.
var start = time.Date(2040, time.March, 1, 0, 0, 0, 0, time.UTC)

// A fixture is an open store with a cold tier and a clock. Its methods fail the test on any error.
type fixture struct {
	*parts.DB
	t       *testing.T
	dir     string
	options parts.Options
	tier    *memoryTier
	elapsed atomic.Int64
}

func newFixture(t *testing.T, options parts.Options) *fixture {
	f := &fixture{t: t, dir: t.TempDir(), options: options, tier: new(memoryTier)}
	f.options.Cold, f.options.Now = f.tier, f.now
	f.open()
	t.Cleanup(func() { _ = f.Close() }) // the test may have closed it
	return f
}

func (f *fixture) now() time.Time { return start.Add(time.Duration(f.elapsed.Load())) }

// scaled picks a size for a full run, or for a short one under emulation.
func scaled(full, short int) int {
	if testing.Short() {
		return short
	}
	return full
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) open() {
	f.t.Helper()
	opened, err := parts.Open(f.dir, f.options)
	f.must(err)
	f.DB = opened
}

func (f *fixture) restart() {
	f.t.Helper()
	f.must(f.Close())
	f.open()
}

// An image is a folder's files, by path within it.
type image map[string][]byte

func (f *fixture) image() image {
	f.t.Helper()
	files := image{}
	var err error
	f.betweenEdits(func() {
		clear(files)
		folder := os.DirFS(f.dir)
		err = fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := fs.ReadFile(folder, path)
			if errors.Is(err, fs.ErrNotExist) {
				return nil
			}
			files[path] = data
			return err
		})
	})
	f.must(err)
	return files
}

// betweenEdits runs do while the manifest cannot change, and again if a log came or went meanwhile. So only
// files that are not yet or no longer live can have changed under it.
func (f *fixture) betweenEdits(do func()) {
	logs := func() []string {
		paths, _ := filepath.Glob(filepath.Join(f.dir, "wal", "*.log"))
		return paths
	}
	untilSettled := func() {
		for before := []string{"not read yet"}; !slices.Equal(before, logs()); do() {
			before = logs()
		}
	}
	err := f.Folder.Manifest.Apply(context.Background(), func(*manifest.Edit) error {
		untilSettled()
		return nil
	})
	if errors.Is(err, store.ErrClosed) {
		untilSettled()
	}
}

// boot abandons the store, and opens a folder that holds the given files.
func (f *fixture) boot(files image) {
	f.t.Helper()
	f.must(f.Close())
	f.must(os.RemoveAll(f.dir))
	for path, data := range files {
		path = filepath.Join(f.dir, path)
		f.must(os.MkdirAll(filepath.Dir(path), 0o700))
		f.must(os.WriteFile(path, data, 0o600))
	}
	f.open()
}

func (f *fixture) crash() {
	f.t.Helper()
	f.boot(f.image())
}

// numbered makes lines a second apart, the first of which has the given number, on three devices.
func numbered(first, count int) (lines []string) {
	for n := first; n < first+count; n++ {
		lines = append(lines, fmt.Sprintf(`{"ts":%d,"device":"pump-%d","msg":"number %d"}`, start.Unix()+int64(n), n%3, n))
	}
	return lines
}

func body(lines []string) *strings.Reader { return strings.NewReader(strings.Join(lines, "\n") + "\n") }

func (f *fixture) write(lines []string) {
	f.t.Helper()
	f.send(lines, store.AppendOptions{}, len(lines))
}

// send expects all the lines that are not accepted to be duplicates.
func (f *fixture) send(lines []string, options store.AppendOptions, accepted int) {
	f.t.Helper()
	result, err := f.Append(f.t.Context(), body(lines), options)
	f.must(err)
	if result.Accepted != accepted || result.Duplicates != len(lines)-accepted {
		f.t.Fatalf("of %d lines, %d should be accepted: %+v", len(lines), accepted, result)
	}
}

func (f *fixture) seal() {
	f.t.Helper()
	f.must(f.Seal(f.t.Context()))
}

// writeSegments seals each equal share of the lines on its own.
func (f *fixture) writeSegments(lines []string, segments int) {
	f.t.Helper()
	for share := range slices.Chunk(lines, len(lines)/segments) {
		f.write(share)
		f.seal()
	}
}

// mergeable lists a stream's segments whose upload has not started.
func (f *fixture) mergeable(stream string) (ids []segment.ID) {
	for _, seg := range f.Segments() {
		if seg.Stream == stream && seg.Object == nil {
			ids = append(ids, seg.ID)
		}
	}
	return ids
}

func (f *fixture) mergeAll(cut time.Time) {
	f.t.Helper()
	f.must(f.Merge(f.t.Context(), f.mergeable(store.DefaultStream), cut))
}

func (f *fixture) query(q store.Query) (records []store.Record, result store.Result) {
	f.t.Helper()
	result, err := f.Query(f.t.Context(), q, func(r *store.Record) error {
		records = append(records, *r)
		return nil
	})
	f.must(err)
	return records, result
}

func rawLines(records []store.Record) (lines []string) {
	for _, r := range records {
		lines = append(lines, r.Raw)
	}
	return lines
}

// holds expects just these lines, oldest first, and returns what the answer says it lacks.
func (f *fixture) holds(want []string) (incomplete []string) {
	f.t.Helper()
	records, result := f.query(store.Query{Forward: true, Form: scan.Raw})
	f.must(difference(rawLines(records), want))
	return scan.Explain(result.Incomplete)
}

// verify expects just these lines, and a store with nothing to report.
func (f *fixture) verify(want []string) {
	f.t.Helper()
	if incomplete := f.holds(want); len(incomplete) > 0 {
		f.t.Fatalf("the answer is incomplete: %q", incomplete)
	}
	f.check(len(want))
}

// check expects Check, Status and Devices to count the records and to find no problem.
func (f *fixture) check(records int) {
	f.t.Helper()
	checked, err := f.Check(f.t.Context(), true)
	f.must(err)
	status, listed := f.status(), int64(0)
	for _, device := range f.devices("") {
		listed += device.Records
	}
	if want := int64(records); checked.Records != want || status.Records != want || listed != want || len(checked.Problems)+len(status.Problems) > 0 {
		f.t.Fatalf("want %d records and no problem; the devices have %d\n%+v\n%+v", want, listed, checked, status)
	}
}

func (f *fixture) status() reader.Status {
	f.t.Helper()
	status, err := f.Status(f.t.Context())
	f.must(err)
	return status
}

func (f *fixture) devices(stream string) (devices []store.Device) {
	f.t.Helper()
	_, err := f.Devices(f.t.Context(), stream, func(d store.Device) error {
		devices = append(devices, d)
		return nil
	})
	f.must(err)
	return devices
}

// difference names the first place where two lists part.
func difference[T comparable](got, want []T) error {
	at := 0
	for at < min(len(got), len(want)) && got[at] == want[at] {
		at++
	}
	if at == len(got) && at == len(want) {
		return nil
	}
	return fmt.Errorf("got %d and want %d, which part at %d:\n got %+v\nwant %+v",
		len(got), len(want), at, got[at:min(at+1, len(got))], want[at:min(at+1, len(want))])
}
