package storage_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"edgelog/internal/parse"
	"edgelog/internal/storage"
	"edgelog/internal/storage/block"
	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/pattern"
	"edgelog/internal/storage/wal"
	"edgelog/internal/testkit"
	"edgelog/internal/testkit/parts"
	"edgelog/internal/vfs"
	"edgelog/store"
)

func arrayOf(element string, length int) string {
	return "[" + strings.Repeat(element+",", length-1) + element + "]"
}

// Each of these records packs into a few bytes, and decodes into a thousand cells.
func TestRecordsThatPackSmallAreReadAndSealed(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	f, elements := newFixture(t, parts.Options{}), []string{`""`, `{}`, `[]`}
	var lines []string
	for n := range 5700 {
		lines = append(lines, fmt.Sprintf(`{"n":%d,"a":%s}`, n, arrayOf(elements[n/1900], 1000)))
	}
	f.write(lines)
	f.holds(lines)
	f.seal()
	f.holds(lines)
}

// Release 0.1.0 ingested these records into the folder, and could then neither read nor seal them.
func TestAHeadThatTheFirstReleaseCouldNotSealRecovers(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	f := newFixture(t, parts.Options{})
	f.must(f.Close())
	f.must(os.RemoveAll(f.dir))
	f.must(os.CopyFS(f.dir, os.DirFS("testdata/unsealable-0.1.0")))
	f.open()
	var lines []string
	for n := range 8000 {
		lines = append(lines, fmt.Sprintf(`{"n":%d,"a":%s}`, n, arrayOf(`""`, 1000)))
	}
	f.holds(lines)
	f.seal()
	f.write(numbered(0, 1))
	f.verify(append(lines, numbered(0, 1)...))
}

// A block's weight is known only as an average, and sorting by device brings its heaviest rows together.
func TestHeavyRowsAmongLightOnesAreSealedAndMerged(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	for name, segments := range map[string]int{"in one head": 1, "in a segment each": 72} {
		t.Run(name, func(t *testing.T) {
			const batches, light = 72, 400
			f := newFixture(t, parts.Options{})
			var lines []string
			for batch := range batches {
				first := len(lines)
				lines = append(lines, fmt.Sprintf(`{"ts":%d,"device":"camera","a":%s}`, start.Unix()+int64(first), arrayOf(`""`, 60_000)))
				lines = append(lines, numbered(first+1, light)...)
				if f.write(lines[first:]); (batch+1)%(batches/segments) == 0 {
					f.seal()
				}
			}
			f.mergeAll(time.Time{})
			f.verify(lines)
		})
	}
}

func TestABatchOfAnySizeIsReadOrRefused(t *testing.T) {
	t.Parallel()
	f := newFixture(t, parts.Options{})
	var lines []string
	for n := range 72 {
		lines = append(lines, fmt.Sprintf(`{"n":%d,"a":%s}`, n, arrayOf(`""`, 60_000)))
	}
	receipt, err := f.Write(t.Context(), store.Batch{Lines: []byte(strings.Join(lines, "\n"))})
	f.must(errors.Join(err, receipt.Sync()))

	// The log's reader takes an entry this long for damage.
	positions, value := make([]store.Position, 1100), make([]byte, 63<<10)
	for i := range positions {
		positions[i] = store.Position{Name: fmt.Sprint(i), Value: value}
	}
	_, err = f.Write(t.Context(), store.Batch{Lines: []byte("lost"), Positions: positions})
	if !errors.Is(err, store.ErrInvalid) {
		t.Errorf("a batch too long for the log gave %v", err)
	}
	f.crash()
	f.verify(lines)
}

// TestRecordsAtEveryLimitComeBack mixes records that are each at a limit of the parser or of a block.
func TestRecordsAtEveryLimitComeBack(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	members := func(count int, key func(int) string) string {
		var all []string
		for i := range count {
			all = append(all, fmt.Sprintf(`"%s":%d`, key(i), i))
		}
		return "{" + strings.Join(all, ",") + "}"
	}
	manyVariables := `"` + strings.Repeat("1 ", pattern.MaxVars+1) + `"`
	values := []func(n int) string{
		func(int) string { return arrayOf("0", parse.MaxValues-8) },
		func(int) string { return arrayOf("{}", parse.MaxValues+1) },
		func(int) string { return arrayOf(manyVariables, 5000) },
		func(int) string { return `"` + strings.Repeat("x", parse.MaxRecordBytes-400) + `"` },
		func(int) string { return strings.Repeat("[", parse.MaxDepth-1) + strings.Repeat("]", parse.MaxDepth-1) },
		func(n int) string {
			return members(parse.MaxFields-8, func(i int) string { return fmt.Sprint("k", n, "-", i) })
		},
		func(int) string {
			return members(3, func(i int) string { return fmt.Sprint(strings.Repeat("k", block.MaxPathBytes), i) })
		},
		func(n int) string {
			return members(block.MaxShuffled+n%2, func(i int) string { return fmt.Sprint("k", (i+n)%(block.MaxShuffled+n%2)) })
		},
	}
	for seed := range uint64(scaled(2, 1)) {
		f, random := newFixture(t, parts.Options{}), rand.New(rand.NewPCG(seed, 1))
		var lines []string
		for _, kind := range random.Perm(3 * len(values)) {
			first, device := len(lines), strings.Repeat("d", []int{1, parse.MaxDeviceBytes}[random.IntN(2)])
			lines = append(lines, fmt.Sprintf(`{"ts":%d,"device":"%s","v":%s}`, start.Unix()+int64(first), device, values[kind%len(values)](kind)))
			lines = append(lines, numbered(first+1, []int{0, 1, 127, 128, 1000}[random.IntN(5)])...)
			if f.write(lines[first:]); random.IntN(8) == 0 {
				f.seal()
			}
		}
		f.crash()
		f.verify(lines)
		f.seal()
		f.mergeAll(time.Time{})
		f.verify(lines)
	}
}

// logUnreadableBlock adds to the closed store's log a block whose checksums are right, and which cannot be decoded.
func (f *fixture) logUnreadableBlock() {
	var table block.Table
	table.AddShape(block.NewBuilder(block.NameOf(block.Field, "")), pattern.Pattern{0xff})
	table.EndRow(start.UnixNano())
	const noKeys, noPositions = 0, 0
	entry := pack.AppendBytes([]byte{noKeys, noPositions}, store.DefaultStream)
	entry = pack.AppendBytes(entry, table.Encode(nil, new(block.Encoder), start.Unix()))
	replayed, err := wal.Replay(vfs.FS{}, wal.Path(filepath.Join(f.dir, logs), 1), func(wal.Entry) error { return nil })
	f.must(err)
	log, err := replayed.Resume()
	f.must(err)
	_, err = log.Append(wal.NewFrame(nil, entry))
	f.must(errors.Join(err, log.Close()))
}

func TestABlockThatCannotBeSealedIsSetAside(t *testing.T) {
	f, lines := newFixture(t, parts.Options{}), numbered(0, 40)
	f.write(lines[:10])
	f.write(lines[10:20])
	f.must(f.Close())
	f.logUnreadableBlock()
	f.open()
	f.write(lines[20:30])
	if checked, err := f.Check(t.Context(), false); err != nil || len(checked.Problems) != 1 {
		t.Errorf("check gave %+v and %v", checked, err)
	}

	f.seal()
	f.write(lines[30:])
	f.crash()
	if incomplete := f.holds(lines); len(incomplete) != 1 || !strings.Contains(incomplete[0], "1 record ") {
		t.Errorf("the answer says that it lacks %q", incomplete)
	}
	if _, err := os.Stat(wal.Path(filepath.Join(f.dir, storage.DamagedName), 1)); err != nil {
		t.Errorf("the log was not kept: %v", err)
	}
}
