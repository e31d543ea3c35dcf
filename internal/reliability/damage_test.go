package reliability

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"edgelog/internal/testkit"
	"edgelog/internal/testkit/s3test"
	"edgelog/internal/vfs"
	"edgelog/store"
)

// blockRows fill a block with two devices, so that half as many again make a second.
const blockRows = 4200

// A damageTarget is a closed folder with every kind of file.
type damageTarget struct {
	*gateway
	whole  image
	files  map[string][]string // by kind
	filled ledger
}

func newDamageTarget(t *testing.T) *damageTarget {
	g := newGateway(t)
	v := &damageTarget{gateway: g, files: map[string][]string{}}
	add := func(rows int) {
		b := g.sent.issue(rows)
		g.sent.set(b, kept)
		testkit.Check(t, g.send("", b))
	}
	folderTier := g.coldURL
	g.coldURL, g.keys = s3test.Start(t)
	testkit.Check(t, g.start())
	add(600)
	testkit.Check(t, g.flush())
	g.coldURL = folderTier
	add(blockRows * 3 / 2)
	testkit.Check(t, g.flush())
	for _, rows := range []int{500, blockRows * 3 / 2, 300} {
		add(rows)
		testkit.Check(t, g.Seal(t.Context()))
	}
	inBothTiers := g.Segments()[2]
	uploader, err := g.tiers.Uploader(t.Context(), g.Uploads, folderTier, "plant")
	testkit.Check(t, err)
	_, err = uploader.Upload(t.Context(), inBothTiers)
	testkit.Check(t, err)
	for range 30 {
		add(20)
	}
	testkit.Check(t, g.verify()) // which fills the cache
	g.stop()

	v.whole, v.filled = imageOf(t, g.root), g.sent
	for _, path := range slices.Sorted(maps.Keys(v.whole)) {
		kind := map[string]string{".log": "log", ".seg": "segment", ".db": "catalog", ".ranges": "cache"}[filepath.Ext(path)]
		switch {
		case len(v.whole[path]) == 0 || filepath.Base(path) == "edgelog-tier":
			continue
		case path == inBothTiers.ID.Path(g.path("segments")):
			kind = "segment with a cold copy"
		case strings.HasPrefix(path, filepath.Join(g.root, "tier")):
			kind = "cold object"
		case kind == "":
			kind = "small list"
		}
		v.files[kind] = append(v.files[kind], path)
	}
	if len(v.files) != 7 {
		t.Fatalf("some kind of file is lacking: %q", v.files)
	}
	return v
}

var damageMethods = map[string]func(*rand.Rand, []byte) []byte{
	"flip": func(random *rand.Rand, data []byte) []byte {
		at := random.IntN(len(data))
		for tries := 0; data[at] == 0 && tries < 8; tries++ { // bbolt's files are largely padding
			at = random.IntN(len(data))
		}
		if random.IntN(4) == 0 { // and their structure is at the start of a page
			at = min(at/vfs.PageSize*vfs.PageSize+random.IntN(96), len(data)-1)
		}
		data[at] ^= 1 << random.IntN(8)
		return data
	},
	"zeroed page": func(random *rand.Rand, data []byte) []byte {
		at := random.IntN(len(data)) / vfs.PageSize * vfs.PageSize
		clear(data[at:min(at+vfs.PageSize, len(data))])
		return data
	},
	"truncation": func(random *rand.Rand, data []byte) []byte {
		if random.IntN(10) == 0 {
			return data[:0]
		}
		return data[:random.IntN(len(data))]
	},
}

// A damage says how one file was corrupted.
type damage struct{ kind, method, path string }

func pick[T any](random *rand.Rand, from map[string]T) string {
	return slices.Sorted(maps.Keys(from))[random.IntN(len(from))]
}

func (v *damageTarget) damage(random *rand.Rand, files image) damage {
	w := damage{kind: pick(random, v.files), method: pick(random, damageMethods)}
	w.path = v.files[w.kind][random.IntN(len(v.files[w.kind]))]
	files[w.path] = damageMethods[w.method](random, slices.Clone(v.whole[w.path]))
	return w
}

// mostLost bounds the records that the damage may cost, or gives -1.
func (w damage) mostLost() int {
	switch {
	case w.kind != "log" && w.kind != "segment" && w.kind != "cold object":
		return 0
	case w.method != "flip":
		return -1
	case w.kind == "log":
		return 20
	}
	return blockRows
}

// checkHonestAnswer expects an answer with no wrong row, which says so if it lacks any, and counts those.
func (g *gateway) checkHonestAnswer(q store.Query, matches func(n int) bool) (found []bool, missing int, incomplete []string, err error) {
	lines, incomplete, err := g.answer(q)
	if err != nil {
		return nil, 0, nil, err
	}
	expected := slices.Clone(g.sent)
	expected.remove(func(n int) bool { return !matches(n) }, absent)
	found, missing, err = expected.audit(lines)
	if err == nil && missing > 0 && len(incomplete) == 0 {
		err = fmt.Errorf("%d records are missing, and the answer does not say so", missing)
	}
	return found, missing, incomplete, err
}

func all(int) bool { return true }

// checkRecovery starts on damaged files, queries, writes, repairs and starts again. It counts the records lost for good.
func (v *damageTarget) checkRecovery(files image, damages []damage, random *rand.Rand) (lost int, err error) {
	files.restore(v.t, v.root)
	v.sent = slices.Clone(v.filled)
	defer v.slot.skipSyncs(v.root)()
	defer v.stop()
	if err := v.start(); err != nil {
		return 0, fmt.Errorf("it does not start: %w", err)
	}
	sought := random.IntN(len(v.sent))
	text := fmt.Sprintf("valve %x", uint32(sought)*2654435761)
	_, _, _, err = v.checkHonestAnswer(store.Query{Devices: []string{fmt.Sprint("pump-", sought%3)}, Text: []string{text}},
		func(n int) bool {
			return n == sought || len(text) < 14 && n%3 == sought%3 && strings.Contains(line(n), text)
		})
	before, _, _, failure := v.checkHonestAnswer(store.Query{}, all)
	more := v.sent.issue(2)
	v.sent.set(more, kept)
	if err := errors.Join(err, failure, v.send("", more)); err != nil {
		return 0, err
	}

	repaired, err := v.Repair(v.t.Context(), true)
	if err != nil {
		return 0, err
	} else if len(repaired.Problems) > 0 {
		return 0, fmt.Errorf("repair leaves %q", repaired.Problems)
	}
	v.stop()
	if err := v.start(); err != nil {
		return 0, err
	}
	lines, err := v.wholeAnswer()
	if err != nil {
		return 0, fmt.Errorf("after repair: %w", err)
	}
	after, lost, err := v.sent.audit(lines)
	for n := 0; n < len(before) && err == nil; n++ {
		if before[n] && !after[n] {
			err = fmt.Errorf("repair lost record %d", n)
		}
	}
	switch most := damages[0].mostLost(); {
	case err != nil || lost == 0:
		return 0, err
	case len(repaired.Lost) == 0:
		return 0, fmt.Errorf("repair does not say that %d records are lost", lost)
	case len(damages) > 1:
		return lost, nil
	case most >= 0 && lost > most:
		return 0, fmt.Errorf("%d records are lost: %q", lost, repaired.Lost)
	}
	for _, data := range imageOf(v.t, v.root) {
		if bytes.Equal(data, files[damages[0].path]) && data != nil {
			return lost, nil
		}
	}
	return 0, errors.New("the evidence is gone")
}

// One trial in ten damages two files. Ids are random, so a seed repeats a trial only roughly.
func TestSeededDamage(t *testing.T) {
	testkit.Slow(t)
	t.Parallel()
	var next atomic.Int64
	var mutex sync.Mutex
	counts, trials := outcomeCounts{}, int64(rounds("EDGELOG_DAMAGES", 200, 10_000))
	t.Cleanup(func() { t.Log("trials:", counts) })
	for worker := range rounds("", 1, 4) {
		t.Run(fmt.Sprint(worker), func(t *testing.T) {
			t.Parallel()
			v := newDamageTarget(t)
			for seed := next.Add(1); seed <= trials; seed = next.Add(1) {
				name, lost := v.trial(seed)
				mutex.Lock()
				counts[name]++
				if lost > 0 {
					counts[name+", with records lost"]++
				}
				mutex.Unlock()
				if seed%1000 == 0 {
					t.Log("at trial", seed)
				}
			}
		})
	}
}

func (v *damageTarget) trial(seed int64) (name string, lost int) {
	random, files := rand.New(rand.NewPCG(uint64(seed), 9)), maps.Clone(v.whole)
	damages := []damage{v.damage(random, files)}
	name = damages[0].kind
	if seed%10 == 9 {
		name, damages = "two files", append(damages, v.damage(random, files))
	}
	lost, err := v.checkRecovery(files, damages, random)
	// On a starved machine the bucket can miss its time-out, which is not what is being tried.
	for tries := 0; err != nil && strings.Contains(err.Error(), "was silent") && tries < 5; tries++ {
		lost, err = v.checkRecovery(files, damages, random)
	}
	if err != nil {
		v.t.Fatalf("seed %d, %v: %v", seed, damages, err)
	}
	return name, lost
}
