package segment

import (
	"fmt"
	"time"
)

// IsHole reports that the entry stands for records that a salvaged segment has lost, rather than for a block.
func (e Entry) IsHole() bool { return e.Length == 0 }

// Devices gives the range of the entry's devices. Only a hole can be open-ended.
func (e Entry) Devices() (first, last string, openEnded bool) {
	if e.IsHole() && e.Last == pastAllDevices {
		return e.First, "", true
	}
	return e.First, e.Last, false
}

// String names the records of a block or a hole, for when they are lost.
func (e Entry) String() string {
	records := Records(e.Rows)
	if e.IsHole() {
		records = "up to " + records
	}
	return fmt.Sprintf("%s of %s, %s", records, DescribeDevices(e.Devices()), Span(e.Oldest, e.Newest))
}

// DescribeDevices spells a range of devices.
func DescribeDevices(first, last string, openEnded bool) string {
	switch {
	case openEnded && first == "":
		return "any device"
	case openEnded:
		return fmt.Sprintf("devices from %q on", first)
	case first == last:
		return fmt.Sprintf("device %q", first)
	case first == "":
		return fmt.Sprintf("devices up to %q", last)
	}
	return fmt.Sprintf("devices %q to %q", first, last)
}

// Records spells a count of them.
func Records[N int | int64](count N) string {
	if count == 1 {
		return "1 record"
	}
	return fmt.Sprintf("%d records", count)
}

// Span spells a range of record times.
func Span(oldest, newest int64) string {
	spell := func(t int64) string { return time.Unix(0, t).UTC().Format(time.RFC3339) }
	return "from " + spell(oldest) + " to " + spell(newest)
}
