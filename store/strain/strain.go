// Package strain tells when the heap is near Go's memory limit. Each kind of work is bounded, but the
// bounds add up to more than the budget, so under strain each takes less. With no limit there is none.
package strain

import (
	"runtime"
	"runtime/metrics"
	"sync"
)

const (
	// highPercent of the limit leaves room for a seal that begins, and for the collector to work in.
	highPercent = 60
	// severePercent is more than writing at full speed takes by itself.
	severePercent = 78
)

var gauge = struct {
	sync.Mutex
	samples [2]metrics.Sample
}{samples: [...]metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/gomemlimit:bytes"}}}

// High reports whether the last collection left little room.
func High() bool { return isOver(highPercent) }

// Severe reports whether it left hardly any.
func Severe() bool { return isOver(severePercent) }

func isOver(percent uint64) bool {
	gauge.Lock()
	defer gauge.Unlock()
	metrics.Read(gauge.samples[:])
	return gauge.samples[0].Value.Uint64() > gauge.samples[1].Value.Uint64()/100*percent
}

// Ease follows work that leaves megabytes of garbage, which would otherwise outrun the collector.
func Ease() {
	if High() {
		runtime.GC()
	}
}
