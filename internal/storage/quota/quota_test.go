package quota

import (
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

const mib = 1 << 20

// A folder is only its measurements. It is on no file system, so the limit alone sets the budget.
type folder struct {
	files    Files
	measured int
}

func (f *folder) withLimit(bytes int64) *Disk {
	d := New("", func() Files {
		f.measured++
		return f.files
	})
	d.SetLimit(bytes)
	return d
}

func TestWeakerPrioritiesLeaveRoomForMerges(t *testing.T) {
	d := (&folder{files: Files{Settled: 9 * mib, Growth: mib}}).withLimit(64 * mib)
	for priority, room := range map[Priority]int64{Ordinary: 46 * mib, Finishing: 50 * mib, Merging: 54 * mib} {
		if d.Hold(room+1, priority) || !d.Hold(room, priority) {
			t.Fatalf("priority %d does not get exactly %d bytes", priority, room)
		}
		d.Release(room)
	}
}

func TestFilesAreMeasuredOnlyWhenTheRoomRunsOut(t *testing.T) {
	f := new(folder)
	d := f.withLimit(64 * mib)
	write := func() {
		done, ok := d.Reserve(mib)
		if !ok {
			t.Fatal("an empty folder has no room")
		}
		done()
	}
	for range 56 {
		write()
	}
	if f.measured != 1 {
		t.Errorf("measured %d times while there was room", f.measured)
	}
	write() // the others turn out to have used none of what they held
	if f.measured != 2 {
		t.Errorf("measured %d times in all", f.measured)
	}
}

func TestConcurrentHoldsStayWithinTheBudget(t *testing.T) {
	d := new(folder).withLimit(64 * mib)
	var granted atomic.Int64
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			for range 20 {
				if d.Hold(mib, Ordinary) {
					granted.Add(1)
				}
			}
		})
	}
	writers.Wait()
	if granted.Load() != 56 {
		t.Errorf("%d MiB were granted, want 56", granted.Load())
	}
}

func TestALowerLimitCountsAtOnce(t *testing.T) {
	d := (&folder{files: Files{Settled: 20 * mib}}).withLimit(64 * mib)
	if err := d.Last().Problem(); err != nil {
		t.Fatal(err)
	}
	d.SetLimit(16 * mib)
	if d.Hold(1, Merging) {
		t.Error("room was granted over the new limit")
	}
	if err := d.Last().Problem(); err == nil || !strings.Contains(err.Error(), "budget of 16 MiB is used up") {
		t.Errorf("the problem is %v", err)
	}
}

func TestAMergeOfTheAdvertisedSizeGetsItsRoom(t *testing.T) {
	d := (&folder{files: Files{Settled: 50 * mib}}).withLimit(64 * mib)
	inputs := d.Measure().MergeInputs
	if _, err := d.ReserveForMerge(inputs + 8); err == nil {
		t.Errorf("a merge of more than %d bytes was let in", inputs)
	}
	if _, err := d.ReserveForMerge(inputs); err != nil {
		t.Error(err)
	}
}
