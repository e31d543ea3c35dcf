// Package clock counts the time that a folder has been in use, which is what retention goes by.
// It takes nothing from the wall clock, and never runs fast: time that it cannot prove, such as that
// between its last saved Reading and a power cut, is not counted.
package clock

import (
	"encoding/binary"
	"os"
	"time"

	"edgelog/internal/storage/pack"

	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"
)

// A Clock is safe for concurrent use, but for Resume.
type Clock struct {
	wall   func() time.Time
	opened time.Time // for its monotonic part
	start  Reading   // the clock then
}

// A Reading ties the running time to the machine's monotonic clock, so that a later process on the
// same boot can count the time in between.
type Reading struct {
	Running time.Duration `json:"running"`
	Boot    uint64        `json:"boot,omitempty"` // 0 where boots cannot be told apart
	Uptime  time.Duration `json:"uptime,omitempty"`
}

// New starts a clock at zero. It carries the wall clock too, so that one value gives a part all its time.
func New(wall func() time.Time) *Clock {
	var uptime unix.Timespec
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil || unix.ClockGettime(unix.CLOCK_MONOTONIC, &uptime) != nil {
		return &Clock{wall: wall, opened: time.Now()}
	}
	offsets, _ := os.ReadFile("/proc/self/timens_offsets") // a container may see the clock shifted
	return &Clock{wall, time.Now(), Reading{Boot: xxh3.Hash(append(boot, offsets...)), Uptime: time.Duration(uptime.Nano())}}
}

// Resume moves the clock on to a saved reading.
func (c *Clock) Resume(saved Reading) {
	if saved.Boot != 0 && saved.Boot == c.start.Boot {
		saved.Running += max(0, c.start.Uptime-saved.Uptime)
	}
	c.start.Running = max(c.start.Running, saved.Running)
}

// Read gives a reading to save.
func (c *Clock) Read() Reading {
	elapsed := time.Since(c.opened)
	return Reading{c.start.Running + elapsed, c.start.Boot, c.start.Uptime + elapsed}
}

// Now is the running time.
func (c *Clock) Now() time.Duration { return c.Read().Running }

// Wall is the time of day, which may be wrong and may jump.
func (c *Clock) Wall() time.Time { return c.wall() }

// Start is the reading at which the clock resumed.
func (c *Clock) Start() Reading { return c.start }

// Encode spells the reading for the log.
func (r Reading) Encode() []byte {
	return binary.LittleEndian.AppendUint64(binary.AppendVarint(binary.AppendVarint(nil, int64(r.Running)), int64(r.Uptime)), r.Boot)
}

// Decode is the inverse of Reading.Encode. Other bytes give the zero Reading.
func Decode(encoded []byte) Reading {
	r := pack.NewReader(encoded)
	running, uptime, boot := r.Int(), r.Int(), r.Take(8)
	if r.Err() != nil {
		return Reading{}
	}
	return Reading{time.Duration(running), binary.LittleEndian.Uint64(boot), time.Duration(uptime)}
}
