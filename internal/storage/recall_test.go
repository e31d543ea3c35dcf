package storage_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"edgelog/internal/storage/block"
	"edgelog/internal/testkit/parts"
	"edgelog/store"
)

// inOrder makes records that have a seq, a second apart.
func inOrder(count int) (lines []string) {
	for n := range count {
		lines = append(lines, fmt.Sprintf(`{"ts":%d,"device":"pump","seq":%d}`, start.Unix()+int64(n), n))
	}
	return lines
}

func TestLateRecordsMeetThoseThatCameInOrder(t *testing.T) {
	f := newFixture(t, parts.Options{})
	lines := inOrder(900)
	for _, first := range []int{0, 600, 300} {
		f.write(lines[first:][:300])
	}
	f.send(lines[450:451], store.AppendOptions{}, 0)
	f.send(lines[600:], store.AppendOptions{}, 0)
	for _, n := range []int{0, 299, 450, 899} {
		lines = append(lines, strings.Replace(lines[n], "pump", "valve", 1))
		f.write(lines[len(lines)-1:])
	}
	before, _ := f.query(store.Query{})
	samePlace := func(a, b store.Record) bool { return a.Place == b.Place }
	if distinct := slices.CompactFunc(slices.Clone(before), samePlace); len(distinct) != len(lines) {
		t.Errorf("%d records have %d places", len(lines), len(distinct))
	}
	f.crash()
	if after, _ := f.query(store.Query{}); !slices.EqualFunc(before, after, samePlace) {
		t.Error("the places changed with a restart")
	}
}

// Duplicates never fill a head, so whatever they left in it would grow without bound.
func TestDuplicatesOfSealedRecordsTakeNoMemory(t *testing.T) {
	f, lines := newFixture(t, parts.Options{}), inOrder(300)
	f.write(lines)
	f.seal()
	for _, again := range [][]string{lines, lines[:1]} {
		if f.send(again, store.AppendOptions{}, 0); f.Folder.Duplicates.MayRemember(block.Identity([]byte("pump"), start.UnixNano(), []byte("0"))) {
			t.Errorf("the head keeps something of %d duplicates", len(again))
		}
	}
}

func TestNewRecordsAmongSealedOnesAreStoredOnce(t *testing.T) {
	f, lines := newFixture(t, parts.Options{}), inOrder(600)
	f.write([]string{lines[0], lines[299]})
	f.seal()
	f.send([]string{lines[7], lines[0], lines[7]}, store.AppendOptions{}, 1)
	f.send(lines, store.AppendOptions{}, len(lines)-3)
	f.send(lines[:300], store.AppendOptions{}, 0)
	f.send(lines[300:], store.AppendOptions{}, 0)
	f.crash()
	f.send(lines[300:], store.AppendOptions{}, 0)
}

func TestABatchInOrderStartsAtTheNewestTime(t *testing.T) {
	f, lines := newFixture(t, parts.Options{}), inOrder(300)
	f.write([]string{strings.Replace(lines[0], "pump", "valve", 1)})
	f.write(lines)
	if oldest, _ := f.query(store.Query{Forward: true}); oldest[0].Place == oldest[1].Place {
		t.Errorf("two records are at %+v", oldest[0].Place)
	}
}

func TestDuplicatesOfAHeadThatWaitsToBeSealed(t *testing.T) {
	f, lines := newFixture(t, parts.Options{}), inOrder(300)
	f.write(lines)
	f.must(os.Remove(filepath.Join(f.dir, "segments")))
	f.must(os.WriteFile(filepath.Join(f.dir, "segments"), nil, 0o600))
	if f.Seal(t.Context()) == nil {
		t.Fatal("it was sealed with no folder for its segment")
	}
	f.send(lines, store.AppendOptions{}, 0)
}
