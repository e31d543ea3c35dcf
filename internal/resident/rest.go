package resident

import (
	"runtime"
	"runtime/debug"
	"time"
)

const (
	// The process is at rest once it allocates less than quietBytes in quietTime.
	quietTime  = 10 * time.Second
	quietBytes = 1 << 20
	// worthBytes keeps a health check, or the collections that resting itself causes, from starting it again.
	worthBytes = 4 << 20
)

// restWhenQuiet gives back the heap that work has left behind, most of which the runtime would keep
// for good. Only a collection wakes it, so an idle process needs no timer.
func restWhenQuiet(collected <-chan struct{}, quiet time.Duration) {
	var rested uint64
	for range collected {
		for before, now := rested, allocated(); now-rested >= worthBytes; before, now = now, allocated() {
			if now-before >= quietBytes {
				time.Sleep(quiet)
				continue
			}
			runtime.GC() // pools take two collections to empty
			debug.FreeOSMemory()
			Shed()
			rested = now
		}
	}
}

func allocated() uint64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.TotalAlloc
}
