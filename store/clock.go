package store

import (
	"os"
	"time"

	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"
)

// A runningClock counts the time that the folder has been in use, which is what retention goes by.
// It takes nothing from the wall clock, and never runs fast: time that it cannot prove, such as that
// between its last saved reading and a power cut, is not counted.
type runningClock struct {
	opened time.Time // for its monotonic part
	start  reading   // the clock then; changed only during Open
}

// A reading ties the running time to the machine's monotonic clock, so that a later process on the
// same boot can count the time in between.
type reading struct {
	Running time.Duration `json:"running"`
	Boot    uint64        `json:"boot,omitempty"` // 0 where boots cannot be told apart
	Uptime  time.Duration `json:"uptime,omitempty"`
}

func newRunningClock() runningClock {
	var uptime unix.Timespec
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil || unix.ClockGettime(unix.CLOCK_MONOTONIC, &uptime) != nil {
		return runningClock{opened: time.Now()}
	}
	offsets, _ := os.ReadFile("/proc/self/timens_offsets") // a container may see the clock shifted
	return runningClock{time.Now(), reading{Boot: xxh3.Hash(append(boot, offsets...)), Uptime: time.Duration(uptime.Nano())}}
}

// resume moves the clock on to a saved reading.
func (c *runningClock) resume(saved reading) {
	if saved.Boot != 0 && saved.Boot == c.start.Boot {
		saved.Running += max(0, c.start.Uptime-saved.Uptime)
	}
	c.start.Running = max(c.start.Running, saved.Running)
}

func (c *runningClock) read() reading {
	elapsed := time.Since(c.opened)
	return reading{c.start.Running + elapsed, c.start.Boot, c.start.Uptime + elapsed}
}

func (c *runningClock) now() time.Duration { return c.read().Running }

// RunningTime is the clock that Segment.Arrived is on.
func (s *Store) RunningTime() time.Duration { return s.clock.now() }
