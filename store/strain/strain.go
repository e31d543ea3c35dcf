// Package strain tells when the heap is near Go's memory limit. Each kind of work is bounded, but the
// bounds add up to more than the budget, so under strain each takes less. With no limit there is none.
package strain

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
)

const (
	// highPercent of the limit leaves room for a seal that begins, and for the collector to work in.
	highPercent = 60
	// severePercent is more than writing at full speed takes by itself.
	severePercent = 78
)

// The measures of memory that are compared with the limit.
const (
	live      = iota // as of the last collection
	allocated        // with the garbage since
	mapped
	released // of mapped
	limit
)

var gauge = struct {
	sync.Mutex
	samples [5]metrics.Sample
}{samples: [...]metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/objects:bytes"},
	{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}, {Name: "/gc/gomemlimit:bytes"}}}

func measure() (bytes [len(gauge.samples)]uint64) {
	gauge.Lock()
	defer gauge.Unlock()
	metrics.Read(gauge.samples[:])
	for i, sample := range gauge.samples {
		bytes[i] = sample.Value.Uint64()
	}
	return bytes
}

// High reports whether the last collection left little room.
func High() bool { return isOver(highPercent) }

// Severe reports whether it left hardly any.
func Severe() bool { return isOver(severePercent) }

func isOver(percent uint64) bool {
	bytes := measure()
	return bytes[live] > bytes[limit]/100*percent
}

// Ease follows work that leaves megabytes of garbage, which would otherwise outrun the collector.
func Ease() {
	switch bytes := measure(); {
	case bytes[mapped]-bytes[released] > bytes[limit]: // Go gives up its limit when collecting takes half the time
		debug.FreeOSMemory()
	case bytes[allocated] > bytes[limit]/100*highPercent:
		runtime.GC()
	}
}
