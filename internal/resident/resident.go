// Package resident keeps the process within its budget of resident memory.
package resident

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"time"
)

const (
	// uncounted is for the pages of the program and of mapped files, which the Go runtime does not count.
	uncounted = 26 << 20
	// shedEvery keeps the cost of mapping the pages in use again to a thousandth of the time.
	shedEvery = 3 * time.Second
)

// Limit gives the Go runtime what the program's own pages leave of the budget, and keeps those few.
func Limit(budget int64) {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(max(budget-uncounted, budget/3))
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(200) // a small heap would be collected every few queries, which each time slows some
	}
	startShedding()
}

var startShedding = sync.OnceFunc(func() {
	collected := make(chan struct{}, 1)
	go restWhenQuiet(collected, quietTime)
	shedAfterCollection(time.Now(), collected)
})

// shedAfterCollection goes by the collector, so that an idle process needs no timer.
func shedAfterCollection(last time.Time, collected chan<- struct{}) {
	runtime.AddCleanup(new([32]byte), func(last time.Time) {
		if time.Since(last) >= shedEvery {
			Shed()
			last = time.Now()
		}
		select {
		case collected <- struct{}{}:
		default:
		}
		shedAfterCollection(last, collected)
	}, last)
}
