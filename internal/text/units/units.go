// Package units reads and spells durations, sizes, counts and time zones the way people write them.
package units

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
)

// ParseSize reads a number of bytes such as 4096, 64MiB or 2GB.
func ParseSize(text string) (int64, error) {
	size, err := humanize.ParseBytes(text)
	// The library drops commas, which would turn 1,5GB into 15GB.
	if err != nil || size > math.MaxInt64 || strings.Contains(text, ",") {
		return 0, fmt.Errorf("%q is not a size: write it like 512KiB, 64MiB or 1.5GB", text)
	}
	return int64(size), nil
}

// FormatSize spells a number of bytes roughly, for people.
func FormatSize(size int64) string { return humanize.IBytes(uint64(size)) }

// Count spells a number with its noun, such as "1 record" or "1,200 records".
func Count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}
