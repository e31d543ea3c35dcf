package compact

import (
	"slices"
	"testing"
	"time"

	"edgelog/internal/storage/manifest"
	"edgelog/internal/storage/segment"
)

func TestMergesWaitOutABurst(t *testing.T) {
	sealed := func(n int) run { return slices.Repeat(run{{Segment: &manifest.Segment{FileBytes: 1}}}, n) }
	var r rhythm
	now := time.Now()
	seal := func(after time.Duration) {
		now = now.Add(after)
		r.untilQuiet(now, r.head+1, 0)
	}
	seal(0)
	if seal(time.Minute); r.untilBurstEnds(now, sealed(2)) > 0 {
		t.Error("seals a minute apart held merges back")
	}
	if seal(burstTime / 4); r.untilBurstEnds(now, sealed(3)) != burstTime*3/4 {
		t.Errorf("a burst held merges back for %v", r.untilBurstEnds(now, sealed(3)))
	}
	if r.untilBurstEnds(now, sealed(maxInputs)) > 0 {
		t.Error("a full backlog waits")
	}
}

func TestAFleetsSegmentsMergeToLess(t *testing.T) {
	fleet := entry{Segment: &manifest.Segment{Info: segment.Info{Bytes: 3 << 20, Devices: 60_000}}}
	merged := entry{Segment: new(*fleet.Segment)}
	merged.Replaces = []segment.ID{1}
	for _, test := range []struct {
		input entry
		want  int
	}{{fleet, 7}, {merged, 5}} {
		if taken, _ := slices.Repeat(run{test.input}, 20).take(closeInTime, 0); len(taken) != test.want {
			t.Errorf("a merge takes %d of %+v, want %d", len(taken), test.input.Info, test.want)
		}
	}
}
