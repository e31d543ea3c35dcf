package manifest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"syscall"
	"testing"
	"time"

	"edgelog/internal/storage/pack"
	"edgelog/internal/storage/scan"
	"edgelog/internal/storage/segment"
	"edgelog/internal/testkit"
	"edgelog/internal/vfs"
)

// fill gives every exported field a value that is not zero.
func fill(v reflect.Value, random *rand.Rand) {
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Field(i).CanSet() {
				fill(v.Field(i), random)
			}
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), random)
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), random)
	case reflect.String:
		v.SetString(fmt.Sprint(random.Uint64()))
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(random.Uint64() | 1).Convert(v.Type()))
	}
}

// This fails if a field is added to an entry, but not to a chunk's encoding.
func TestChunkKeepsEveryField(t *testing.T) {
	random, segments := rand.New(rand.NewPCG(1, 2)), make([]*Segment, 3)
	for i := range segments {
		fill(reflect.ValueOf(&segments[i]).Elem(), random)
		seg := segments[i]
		seg.FileBytes, seg.Index, seg.Makeup, seg.NewFilter, seg.filter = 0, segment.Extent{}, nil, nil, valueID(i)
	}
	got, err := unpackEntries(packEntries(new(pack.Packer), segments))
	if err != nil || !reflect.DeepEqual(got, segments) {
		t.Errorf("got %+v and %v, want %+v", got, err, segments)
	}
}

func FuzzChunk(f *testing.F) {
	seed, _ := pack.Unpack(nil, packEntries(new(pack.Packer), []*Segment{uploaded(&Segment{Info: segment.Info{Stream: "logs", Replaces: []segment.ID{7}}})}))
	for end := range len(seed) + 1 {
		f.Add(seed[:end])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		segments, err := unpackEntries(pack.AppendStored(nil, data))
		if err != nil {
			return
		}
		if again := newChunk(1, packEntries(new(pack.Packer), segments), segments).Segments(); !reflect.DeepEqual(again, segments) {
			t.Errorf("%+v became %+v", segments, again)
		}
	})
}

func (f *fixture) countMatching(device int) (segments int) {
	for range f.Current().Matching(&scan.Query{Devices: []string{deviceID(device)}}) {
		segments++
	}
	return segments
}

func TestFleetsThatAreAlikeShareAFilter(t *testing.T) {
	f, random := newFixture(t), rand.New(rand.NewPCG(1, 2))
	for range 20 {
		f.addCold(slices.DeleteFunc(fleetOf(0, 1000), func(int) bool { return random.IntN(50) == 0 }))
	}
	f.addCold(fleetOf(5000, 6000))
	f.reopen()
	if filters := f.Current().Chunks()[0].filters; len(filters) != 2 {
		t.Errorf("two fleets have %d filters", len(filters))
	}
	var wrong int
	for device := range 1000 {
		wrong += f.countMatching(5000+device) - 1
	}
	if wrong > 20*1000/20 {
		t.Errorf("the shared filter passed %d of 20,000 strangers", wrong)
	}
}

func TestUploadsInAnyOrderFillTheirChunks(t *testing.T) {
	f := newFixture(t)
	f.lastID = 1000
	f.addCold(slices.Repeat([]fleet{{1}}, chunkEntries)...)
	f.lastID = 0
	for range 3 {
		f.addCold(fleet{1})
	}
	if chunks := len(f.Current().Chunks()); chunks != 2 {
		t.Errorf("there are %d chunks", chunks)
	}
}

func TestSmallUploadsLeaveALargeDirectoryAlone(t *testing.T) {
	const devices = 200_000
	f := newFixture(t)
	f.addCold(fleetOf(0, devices))
	runs := func() []run { return f.Current().cold.directories["logs/3600000"] }
	large := runs()[0]
	for n := range 30 {
		f.addCold(fleetOf(devices+100*n, devices+100*(n+1)))
	}
	if runs()[0] != large || len(runs()) > 6 {
		t.Errorf("after small uploads, the runs are %v", runs())
	}
	f.addCold(fleetOf(0, devices))
	f.reopen()
	if records := f.recordsByDevice(f.Current()); len(runs()) != 1 || runs()[0].Pieces <= maxBufferedPieces || len(records) != devices+3000 || records[deviceID(9)] != 2 {
		t.Errorf("after a large upload there are %d devices, in the runs %v", len(records), runs())
	}
}

// A model is what the manifest should have.
type model struct {
	*fixture
	random   *rand.Rand
	segments map[segment.ID]*Segment
	fleets   map[segment.ID]fleet
}

func (m *model) pick(most int, isWanted func(*Segment) bool) (picked []*Segment) {
	for _, id := range slices.Sorted(maps.Keys(m.segments)) {
		if isWanted(m.segments[id]) {
			picked = append(picked, m.segments[id])
		}
	}
	first := m.random.IntN(len(picked) + 1)
	return picked[first:min(len(picked), first+1+m.random.IntN(most))]
}

// count enters segments as only cold. It is an upload for new ones, and a recount for the others.
func (m *model) count(segments []*Segment) {
	var entries ColdEntries
	for _, seg := range segments {
		if m.fleets[seg.ID] == nil {
			first := m.random.IntN(3) * 50
			m.fleets[seg.ID] = fleetOf(first, first+40+m.random.IntN(3))
		}
		m.must(entries.Add(seg, time.Duration(seg.ID/40)*time.Hour, m.fleets[seg.ID]))
	}
	if m.edit(func(e *Edit) { e.PutCold(&entries, all) }) == nil {
		for _, seg := range segments {
			if m.segments[seg.ID] == nil || m.segments[seg.ID].IsLocal() {
				m.segments[seg.ID] = seg.withoutFile()
			}
		}
	}
}

func (m *model) step() {
	switch m.random.IntN(7) {
	case 0:
		id := m.addFile()
		m.segments[id] = m.Current().FindLocal(id)
	case 1:
		for _, seg := range m.pick(1, (*Segment).IsLocal) {
			m.count([]*Segment{uploaded(seg)})
		}
	case 2, 3:
		restored := make([]*Segment, 1+m.random.IntN(60))
		for i := range restored {
			restored[i] = uploaded(m.newSegment([]string{"logs", "logs", "logs", "a/b"}[m.random.IntN(4)]))
		}
		m.count(restored)
	case 4:
		_, err := m.Discard(m.t.Context(), Expired, func(*Version) []*Segment {
			picked := m.pick(20, all)
			for _, seg := range picked {
				delete(m.segments, seg.ID)
			}
			return picked
		})
		m.must(err)
	case 5:
		changed := map[segment.ID]*Segment{}
		err := m.edit(func(e *Edit) {
			for _, seg := range m.pick(5, isColdOnly) {
				object := *seg.Object
				object.Borrowed, object.Disk = false, fmt.Sprint(m.random.Int())
				current, _ := e.Base.Find(seg.ID)
				e.Put(current.WithObject(&object))
				changed[seg.ID] = seg.WithObject(&object)
			}
		})
		if err == nil {
			maps.Copy(m.segments, changed)
		}
	case 6:
		m.count(slices.Collect(m.Current().Uncounted()))
	}
}

func (m *model) compare() {
	v, devices := m.Current(), map[string]int64{}
	got := slices.Clone(v.Local())
	for _, chunk := range v.Chunks() {
		segments, err := v.WithMakeups(chunk)
		m.must(err)
		if got = append(got, segments...); chunk.Records != int64(len(segments)) {
			m.t.Fatalf("a chunk of %d records says %d", len(segments), chunk.Records)
		}
	}
	if len(got) != len(m.segments) || v.Len() != len(got) {
		m.t.Fatalf("there are %d segments, and Len says %d; want %d", len(got), v.Len(), len(m.segments))
	}
	for _, seg := range got {
		plain := *seg
		plain.DirectoryKey, plain.filter = "", 0
		if !reflect.DeepEqual(&plain, m.segments[seg.ID]) {
			m.t.Fatalf("got %+v, want %+v", plain, m.segments[seg.ID])
		}
		if seg.IsLocal() {
			continue
		}
		own := m.fleets[seg.ID]
		if last := deviceID(own[len(own)-1]); seg.filter == 0 || !v.Matcher(&scan.Query{Devices: []string{last}}).MayMatch(seg) {
			m.t.Fatalf("segment %s has no filter, or one that lacks %s", seg.ID, last)
		}
		if seg.DirectoryKey != "" {
			for _, n := range own {
				devices[deviceID(n)]++
			}
		}
	}
	if got := m.recordsByDevice(v); !maps.Equal(got, devices) {
		m.t.Fatalf("the directories have %v, want %v", got, devices)
	}
}

// Some transactions fail, and some of those reach the disk all the same.
func TestManifestAgreesWithAMap(t *testing.T) {
	testkit.Slow(t)
	for seed := range uint64(2) {
		m := &model{newFixture(t), rand.New(rand.NewPCG(seed, 0)), map[segment.ID]*Segment{}, map[segment.ID]fleet{}}
		unreliable := func(step vfs.Step, do func() error) error {
			if step.Op != vfs.OpCommit || m.random.IntN(4) > 0 {
				return do()
			}
			if m.random.IntN(2) == 0 {
				m.must(do())
			}
			return syscall.EIO
		}
		for step := range 80 {
			m.intercept = unreliable
			m.step()
			if m.intercept = nil; step%16 == 15 {
				m.must(m.edit(func(e *Edit) { e.Sealed++ })) // which settles what is in doubt
				m.must(m.CheckCatalog())
				m.reopen()
			}
			m.compare()
		}
		if len(m.Current().Chunks()) < 3 {
			t.Errorf("the model made only %d chunks", len(m.Current().Chunks()))
		}
	}
}
