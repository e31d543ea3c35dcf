package strain

import (
	"runtime"
	"runtime/debug"
	"testing"
)

func TestLevelsFollowTheLiveHeap(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(100 << 20))
	for _, c := range []struct {
		live         int
		high, severe bool
	}{{40 << 20, false, false}, {70 << 20, true, false}, {85 << 20, true, true}, {0, false, false}} {
		held := make([]byte, c.live)
		if runtime.GC(); High() != c.high || Severe() != c.severe {
			t.Errorf("with %d MiB: high %v, severe %v", c.live>>20, High(), Severe())
		}
		runtime.KeepAlive(held)
	}
}
