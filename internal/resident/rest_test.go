package resident

import (
	"runtime"
	"sync"
	"testing"
	"time"
)

func TestRestGivesBackPoolsOnce(t *testing.T) {
	const size = 32 << 20
	pool := new(sync.Pool)
	pool.Put(new([size]byte))
	runtime.GC()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	collected := make(chan struct{}, 3)
	for range cap(collected) {
		collected <- struct{}{}
	}
	close(collected)
	restWhenQuiet(collected, time.Millisecond)
	runtime.ReadMemStats(&after)
	if held, forced := after.HeapSys-after.HeapReleased, after.NumForcedGC-before.NumForcedGC; held > size/2 || forced != 2 {
		t.Errorf("%d bytes are held after %d collections", held, forced)
	}
	runtime.KeepAlive(pool)
}
