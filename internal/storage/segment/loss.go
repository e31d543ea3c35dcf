package segment

import (
	"fmt"
	"time"
)

// String names the records of a block, or of a gap in a salvaged segment, for when they are lost.
func (e Entry) String() string {
	isGap := e.Length == 0
	records, devices := Records(e.Rows), fmt.Sprintf("devices %q to %q", e.First, e.Last)
	switch {
	case !isGap && e.First == e.Last:
		devices = fmt.Sprintf("device %q", e.First)
	case !isGap:
	case e.First == "" && e.Last == pastAllDevices:
		devices = "any device"
	case e.Last == pastAllDevices:
		devices = fmt.Sprintf("devices from %q on", e.First)
	case e.First == "":
		devices = fmt.Sprintf("devices up to %q", e.Last)
	}
	if isGap {
		records = "up to " + records
	}
	return fmt.Sprintf("%s of %s, %s", records, devices, Span(e.Oldest, e.Newest))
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
