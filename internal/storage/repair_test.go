package storage_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	bolt "go.etcd.io/bbolt"

	"edgelog/compact/adopt"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/segment"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/parts"
	"edgelog/internal/vfs"
	"edgelog/store"
)

// repair expects to leave no problem, and to name as lost something that has the given text.
func (f *fixture) repair(lost string) {
	f.t.Helper()
	result, err := f.Repair(f.t.Context(), true)
	f.must(err)
	if said := strings.Join(result.Lost, "\n"); len(result.Problems) > 0 || !strings.Contains(said, lost) {
		f.t.Fatalf("got %+v", result)
	}
}

func (f *fixture) says(want []string, gap string) {
	f.t.Helper()
	if incomplete := f.holds(want); !strings.Contains(strings.Join(incomplete, "\n"), gap) {
		f.t.Fatalf("the answer says that it lacks %q", incomplete)
	}
}

// spoilBlock overwrites a block of a segment in an image.
func (f *fixture) spoilBlock(files image, id segment.ID, number int) (path string) {
	path = id.Path(segments)
	file, err := segment.Describe(filepath.Join(f.dir, path))
	f.must(err)
	reader, err := segment.OpenReader(bytes.NewReader(files[path]), file.Index)
	f.must(err)
	clear(files[path][reader.Blocks[number].Offset:][:reader.Blocks[number].Length])
	return path
}

func TestRepairForgetsASegmentRemovedByHand(t *testing.T) {
	f, lines := newFixture(t, parts.Options{}), numbered(0, 30)
	f.writeSegments(lines, 3)
	f.boot(f.image().with(f.Segments()[1].ID.Path(segments), nil))
	f.repair("10 records from 2040-03-01T00:00:10Z to 2040-03-01T00:00:19Z")
	f.restart()
	f.verify(slices.Concat(lines[:10], lines[20:]))
}

func TestSegmentHealsFromItsColdCopy(t *testing.T) {
	f, lines := newFixture(t, parts.Options{}), numbered(0, 30)
	f.writeSegments(lines, 1)
	id := f.Segments()[0].ID
	for _, step := range f.uploadSteps(id)[:3] {
		f.must(step())
	}
	files := f.image()
	path := f.spoilBlock(files, id, 0)
	f.boot(files)
	if incomplete := f.holds(lines); len(incomplete) > 0 {
		t.Fatalf("the first answer lacks %q", incomplete)
	}
	testkit.Eventually(t, "the damaged file to be dropped", func() bool { return f.Segments()[0].FileBytes == 0 })
	f.restart()
	f.verify(lines)
	if !bytes.Equal(f.image()["damaged/"+filepath.Base(path)], files[path]) {
		t.Error("the evidence is gone")
	}
}

func TestLosingCatalogAndTiersIsReported(t *testing.T) {
	f, lines, _ := tiered(t)
	files, home := f.image(), f.Version().Homes[0]
	misspelt := bytes.Replace(files["tiers"], []byte("gateway/"), []byte("gatewax/"), 1)
	for _, tiers := range [][]byte{nil, misspelt} {
		f.boot(files.with("tiers", tiers)) // either of them restores the other
		f.boot(f.image().with(catalogName, nil))
		f.relist()
		f.verify(lines)

		f.boot(files.with("tiers", tiers).with(catalogName, nil))
		f.restart()
		if adopt.All(t.Context(), f.Folder, f.Reader, nil) == nil {
			t.Error("listing no tier found all there is")
		}
		f.says(lines[30:], "both lost")
		f.must(adopt.AddHome(context.Background(), f.Folder.Manifest, home))
		f.relist()
		f.verify(lines)
	}
	f.boot(files.with("tiers", nil).with(catalogName, nil))
	f.repair("any cold tier")
	f.restart()
	f.verify(lines[30:])
}

func TestMissingLogIsReported(t *testing.T) {
	f, lines := newFixture(t, parts.Options{}), numbered(0, 20)
	f.writeSegments(lines[:10], 1)
	f.write(lines[10:])
	files := f.image()
	f.boot(files.with(files.under(logs)[0], nil))
	f.restart()
	f.says(lines[:10], ".log is missing")
	f.repair(".log is missing")
	f.restart()
	f.verify(lines[:10])
}

func TestUnreadablePageOfALogLosesOnlyItsEntries(t *testing.T) {
	f, lines := newFixture(t, parts.Options{}), numbered(0, 80)
	files, path, ends := f.logOf(lines)
	var reads atomic.Int64
	f.options.FS.Intercept = func(step vfs.Step, do func() error) error {
		// A log is read whole, and if that fails, page by page. Its second page is bad.
		if step.Op == vfs.OpRead && step.Path == filepath.Join(f.dir, path) {
			if n := (reads.Add(1) - 1) % int64(1+(len(files[path])+pageBytes-1)/pageBytes); n == 0 || n == 2 {
				return syscall.EIO
			}
		}
		return do()
	}
	f.boot(files)
	first, _ := slices.BinarySearch(ends, pageBytes+1)
	last, _ := slices.BinarySearch(ends, 2*pageBytes)
	left := slices.Concat(lines[:first], lines[last+1:])
	f.says(left, "that arrived from 2040-03-01T00:00:00Z to 2040-03-01T00:00:00Z")
	f.seal()
	f.repair("are damaged")
	f.verify(left)
	if !bytes.Equal(f.image()["damaged/"+filepath.Base(path)], files[path]) {
		t.Error("the evidence is gone")
	}
}

// setBoltValue gives a bbolt file with one value replaced.
func (f *fixture) setBoltValue(data []byte, bucket, key string, value []byte) []byte {
	path := filepath.Join(f.t.TempDir(), "db")
	f.must(os.WriteFile(path, data, 0o600))
	db, err := bolt.Open(path, 0o600, &bolt.Options{NoSync: true})
	f.must(err)
	f.must(errors.Join(db.Update(func(tx *bolt.Tx) error { return tx.Bucket([]byte(bucket)).Put([]byte(key), value) }), db.Close()))
	data, err = os.ReadFile(path)
	f.must(err)
	return data
}

func TestNewerFormatIsRefusedAndLeftAlone(t *testing.T) {
	f, _, _ := tiered(t)
	files := f.image().with(segments+"half.tmp", []byte("which a start would delete"))
	log, seg := files.under(logs)[0], files.under(segments)[0]
	newerLog := slices.Clone(files[log])
	newerLog[8]++
	binary.LittleEndian.PutUint32(newerLog[20:], pack.Checksum(newerLog[:20]))
	f.must(f.Close())
	for path, newer := range map[string]image{
		log:         files.with(catalogName, nil).with(log, newerLog),
		seg:         files.with(catalogName, nil).with(seg, f.setBoltValue(files[seg], "meta", "index", pack.AppendStored(nil, []byte{segment.Version + 1}))),
		catalogName: files.with(catalogName, f.setBoltValue(files[catalogName], "state", "state", pack.AppendStored(nil, []byte(`{"version":99}`)))),
	} {
		f.must(os.RemoveAll(f.dir))
		for path, data := range newer {
			f.must(errors.Join(os.MkdirAll(filepath.Dir(filepath.Join(f.dir, path)), 0o700), os.WriteFile(filepath.Join(f.dir, path), data, 0o600)))
		}
		if _, err := parts.Open(f.dir, f.options); !errors.Is(err, pack.ErrNewerFormat) || !strings.Contains(err.Error(), path) {
			t.Errorf("a newer %s gave %v", path, err)
		}
		if !maps.EqualFunc(f.image(), newer, bytes.Equal) {
			t.Errorf("a newer %s left %q", path, f.image().under(""))
		}
	}
}

// Whatever the small files beside the catalog hold, even with a sound checksum, the store starts and has its local records.
func FuzzSmallFiles(f *testing.F) {
	for _, seed := range []string{"", "null", "[null]", "[{}]", `{"homes":[{}]}`, `[{"object":{"name":"x"}}]`, "0000abcd\n", "\x00\xff"} {
		for name := range uint8(8) {
			f.Add(name, []byte(seed))
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		if which%2 == 0 {
			data = pack.AppendStored(nil, data)
		}
		s, lines := newFixture(t, parts.Options{ReadFilter: func(string) (store.Query, error) { return store.Query{Devices: []string{"none"}}, nil }}), numbered(0, 3)
		s.write(lines)
		s.boot(s.image().with([]string{"tiers", "doomed", "marks", "erasures"}[which/2%4], append([]byte{}, data...)))
		s.holds(lines)
	})
}
