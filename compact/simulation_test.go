package compact

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/segment"
)

// A simulation applies the policy to segments made of clumps of records.
type simulation struct {
	*testing.T
	now      time.Time
	heads    uint32
	segments run
	clumps   map[segment.ID][]clump
}

type clump struct {
	time     time.Time
	bytes    int64
	rewrites int
}

func simulate(t *testing.T) *simulation {
	return &simulation{T: t, now: present, clumps: map[segment.ID][]clump{}}
}

func (s *simulation) add(clumps []clump, head uint32, replaces []segment.ID) {
	if len(clumps) == 0 {
		return
	}
	info := segment.Info{ID: segment.ID(len(s.clumps)), Head: head, Replaces: replaces, Oldest: afterAll}
	for _, c := range clumps {
		info.Bytes += c.bytes
		info.Oldest, info.Newest = min(info.Oldest, c.time.UnixNano()), max(info.Newest, c.time.UnixNano())
	}
	s.clumps[info.ID] = clumps
	s.segments = append(s.segments, entry{Segment: &manifest.Segment{Info: info, FileBytes: info.Bytes}})
}

// seal adds a head whose bytes arrived over a time, and a segment for each stray, as the store does.
func (s *simulation) seal(bytes int64, over time.Duration, strays ...time.Time) {
	var clumps []clump
	for range 10 {
		s.now = s.now.Add(over / 10)
		clumps = append(clumps, clump{time: s.now, bytes: bytes / 10})
	}
	s.heads++
	s.add(clumps, s.heads, nil)
	for _, stray := range strays {
		s.add([]clump{{time: stray, bytes: 10}}, s.heads, nil)
	}
}

func (s *simulation) settle(pace pace) {
	for range 10_000 {
		next := policy{pace: pace, horizon: beforeAll}.next(s.segments)
		if next.inputs == nil {
			return
		}
		if len(next.inputs) > maxInputs || next.inputs.bytes() > segment.MaxBytes {
			s.Fatalf("a merge of %d inputs and %d bytes", len(next.inputs), next.inputs.bytes())
		}
		var before, after []clump
		for _, id := range next.inputs.ids() {
			for _, c := range s.clumps[id] {
				if c.rewrites++; c.time.Before(next.cut) {
					before = append(before, c)
				} else {
					after = append(after, c)
				}
			}
		}
		s.segments = s.segments.where(func(seg entry) bool { return !next.inputs.has(seg.ID) })
		s.add(before, next.inputs.head(), next.inputs.ids())
		s.add(after, next.inputs.head(), next.inputs.ids())
	}
	s.Fatal("merging does not end")
}

// want checks the outcome. Rewrites are those of the worst clump, strays aside.
func (s *simulation) want(maxSegments, maxRewrites int) {
	s.Helper()
	rewrites := 0
	for _, seg := range s.segments {
		if seg.Newest-seg.Oldest > maxSpan && seg.Bytes > 2*tinyBytes {
			s.Errorf("%d bytes span %v", seg.Bytes, time.Duration(seg.Newest-seg.Oldest))
		}
		for _, c := range s.clumps[seg.ID] {
			if c.bytes > 10 {
				rewrites = max(rewrites, c.rewrites)
			}
		}
	}
	if len(s.segments) > maxSegments || rewrites > maxRewrites {
		s.Errorf("%d segments and %d rewrites; want at most %d and %d", len(s.segments), rewrites, maxSegments, maxRewrites)
	}
}

func TestSustainedLoadRewritesOnce(t *testing.T) {
	for name, strays := range map[string][]time.Time{
		"true clocks":         nil,
		"a clock years back":  {present.Add(-20 * year)},
		"a clock months fast": {present.Add(200 * day)},
	} {
		t.Run(name, func(t *testing.T) {
			s, random := simulate(t), rand.New(rand.NewPCG(1, 1))
			for range 500 { // about 1,050 MB, so at least 70 segments
				s.seal(1200*kb+random.Int64N(1800*kb), time.Second, strays...)
				s.settle(busy)
			}
			s.settle(quiet)
			s.want(85, 1)
		})
	}
}

func TestYearOfDailyHeads(t *testing.T) {
	for _, test := range []struct {
		pace               pace
		bytes              int64
		segments, rewrites int
	}{
		{quiet, kb, 8, 10},
		{quiet, 20 * kb, 24, 5},
		{quiet, mb, 92, 2},
		{busy, kb, 33, 4},
		{busy, mb, 56, 1},
	} {
		t.Run(fmt.Sprintf("%d bytes a day at pace %d", test.bytes, test.pace), func(t *testing.T) {
			s := simulate(t)
			for range 365 {
				s.seal(test.bytes, day)
				s.settle(test.pace)
			}
			s.want(test.segments, test.rewrites)
		})
	}
}

func TestMergingAlwaysEnds(t *testing.T) {
	for seed := range uint64(100) {
		s, random := simulate(t), rand.New(rand.NewPCG(seed, 0))
		for range 40 {
			var strays []time.Time
			for range random.IntN(3) {
				strays = append(strays, s.now.Add(year-time.Duration(random.Int64N(int64(30*year)))))
			}
			s.seal(200+random.Int64N(3*mb)>>random.IntN(10), time.Duration(random.Int64N(int64(year))>>random.IntN(20)), strays...)
			s.settle(pace(random.IntN(3)))
		}
		s.settle(thorough)
		if slices.ContainsFunc(s.segments, tooWide) {
			t.Errorf("seed %d leaves a segment too wide", seed)
		}
	}
}
