// Package units reads and spells durations, sizes, counts and time zones the way people write them.
package units

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
)

const day = 24 * time.Hour

// longUnits are those that time.ParseDuration lacks.
var longUnits = map[string]time.Duration{"d": day, "w": 7 * day, "y": 365 * day}

var longTerm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[0-9.]+[dwy]`) })

// ParseDuration reads a span such as 90m, 7d, 1d12h or 1y. A year is 365 days.
func ParseDuration(text string) (time.Duration, error) {
	inHours := longTerm().ReplaceAllStringFunc(text, func(term string) string {
		count, err := strconv.ParseFloat(term[:len(term)-1], 64)
		if err != nil {
			return term
		}
		return strconv.FormatFloat(count*longUnits[term[len(term)-1:]].Hours(), 'f', -1, 64) + "h"
	})
	span, err := time.ParseDuration(inHours)
	if err != nil || span < 0 {
		return 0, fmt.Errorf("%q is not a duration: write it like 30s, 90m, 12h, 7d or 1y", text)
	}
	return span, nil
}

// FormatDuration is the inverse of ParseDuration.
func FormatDuration(span time.Duration) string {
	if span > 0 && span%day == 0 {
		return fmt.Sprintf("%dd", span/day)
	}
	return span.String()
}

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
